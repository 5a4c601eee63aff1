"""Decides what limited a flow at each moment of its timeline."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tunnelsim.explain.timeline import Part, Timeline
from tunnelsim.results.csvfiles import write_table

_FULL_LINK = 0.95
_FULL_PROCESSOR = 0.9
_FELT_SHARE = 0.25
_SAMPLES_OF_A_MEAN = 30


@dataclass(frozen=True)
class Limit:
    """`kind` is "link", "window", "buffer", "timer", "processor", "outage" or "other".

    `clause` completes "For 10% of the time, ...".
    """

    kind: str
    clause: str


_SEND_LIMITS = [
    None,
    ("other", "{} was in its handshake"),
    ("window", "the congestion window of {} was full"),
    ("window", "the receiver's window of {} was full"),
    ("buffer", "the send buffer of {} was full"),
    ("window", "the controller of {} held to its pacing rate"),
    ("buffer", "{} waited for its packets to leave the host's queue"),
    ("timer", "Nagle's rule in {} waited for the acknowledgement of a single segment"),
    ("window", "the channel's window of {} was full"),
    ("other", "the program of {} slept on a partial record"),
    ("outage", "{} was down"),
]
"""By the numbers of the model's SendLimit."""

_DOWN = len(_SEND_LIMITS) - 1
_IDLE = Limit("other", "no sender was held back: the application had nothing more to send, or the rest was under way")


def limits_of(timeline: Timeline) -> pd.Series[Limit]:  # type: ignore[type-var]
    """One for each sample."""
    limits = pd.Series([_IDLE] * len(timeline.times), timeline.times)
    for limit, holds in reversed(list(_candidates(timeline))):
        limits[holds.to_numpy()] = limit
    return limits


def shares_of(timeline: Timeline) -> dict[Limit, float]:
    """Of the flow's time, the largest first."""
    seconds: dict[Limit, float] = {}
    for limit, step in zip(limits_of(timeline), timeline.steps, strict=True):
        seconds[limit] = seconds.get(limit, 0) + step
    total = sum(seconds.values())
    return {limit: seconds[limit] / total for limit in sorted(seconds, key=lambda limit: -seconds[limit])}


def write_limits(timeline: Timeline, path: Path) -> None:
    """A row for each limit, for scripts."""
    rows = [(limit.kind, limit.clause, 100 * share) for limit, share in shares_of(timeline).items()]
    write_table(path, pd.DataFrame(rows, columns=["kind", "limit", "share_pct"]))


def _candidates(timeline: Timeline) -> Iterator[tuple[Limit, pd.Series[bool]]]:
    """The first that holds is the limit. An inner layer waits whenever an outer one does, so those come first."""
    yield from _outages(timeline)
    for outlet in timeline.of_kind("link", "shaper"):
        yield Limit("link", f"{outlet.name} was full"), _busy_share(timeline, outlet) >= _FULL_LINK
    for processor in sorted(timeline.of_kind("processor"), key=lambda part: part.caption):
        share = processor["isBusy"].rolling(_SAMPLES_OF_A_MEAN, center=True, min_periods=1).mean()
        verb = "were" if processor.caption.startswith("all") else "was"
        yield Limit("processor", f"{processor.name} {verb} busy"), share >= _FULL_PROCESSOR
    for layer in timeline.of_kind("layer", "return"):
        yield _timer_of(layer)
    for link in timeline.of_kind("backlink"):
        yield Limit("link", f"{link.name} was full, and held up the acknowledgements"), _holds_up(timeline, link)
    for sender in timeline.of_kind("layer", "application"):
        if sender.kind == "application":
            yield _timer_of(sender)
        for number, known in enumerate(_SEND_LIMITS):
            if known:
                yield Limit(known[0], known[1].format(sender.name)), sender["limit"] == number


def _outages(timeline: Timeline) -> Iterator[tuple[Limit, pd.Series[bool]]]:
    links = timeline.of_kind("link")
    for stage in sorted({link.number for link in links}):
        parallel = [link for link in links if link.number == stage]
        yield (
            Limit("outage", "the path was down"),
            pd.concat([link["isDown"] == 1 for link in parallel], axis=1).all(axis=1),
        )
    for layer in timeline.of_kind("layer", "return"):
        yield Limit("outage", f"{_forward(timeline, layer).name} was down"), layer["limit"] == _DOWN


def _forward(timeline: Timeline, end: Part) -> Part:
    return next(layer for layer in timeline.of_kind("layer") if layer.number == end.number)


def _busy_share(timeline: Timeline, outlet: Part) -> pd.Series[float]:
    """Over the shortest round trip around each sample. A window that is too small fills a link for a part of each."""
    round_trips = [part["roundTrip"][part["roundTrip"] > 0].min() for part in timeline.of_kind("application", "layer")]
    times, busy = timeline.times.to_numpy(), outlet["busyTime"].fillna(0).to_numpy()
    half = np.maximum(np.nanmax([0.01, *round_trips]) / 2, timeline.steps.to_numpy())
    start, end = np.maximum(times - half, times[0]), np.minimum(times + half, times[-1])
    return pd.Series((np.interp(end, times, busy) - np.interp(start, times, busy)) / (end - start), timeline.times)


def _holds_up(timeline: Timeline, link: Part) -> pd.Series[bool]:
    """Whether a sender is held back while what waits for this link makes up a good part of its round trip."""
    waiting = link["queueBytes"]
    for end in timeline.of_kind("return"):
        waiting = waiting + end["queueBytes"].fillna(0) + end["unsentBytes"].fillna(0)
    waiting_s = waiting * link["busyTime"].max() / max(link["sentBytes"].max(), 1)
    is_felt = pd.Series(False, timeline.times)
    for sender in timeline.of_kind("layer", "application"):
        is_felt |= (sender["limit"] > 0) & (waiting_s >= _FELT_SHARE * sender["roundTrip"])
    return is_felt & (_busy_share(timeline, link) >= _FULL_LINK)


def _timer_of(sender: Part) -> tuple[Limit, pd.Series[bool]]:
    """A stretch in which data was outstanding and none was acknowledged counts if a timeout fell into it."""
    timeouts = sender.increments("timeouts")
    is_waiting = (sender["progress"].diff() == 0) & ((sender["inFlightBytes"] > 0) | (timeouts > 0))
    stretch = (~is_waiting).cumsum()
    limit = Limit("timer", f"{sender.name} waited for its retransmission timer")
    return limit, is_waiting & (timeouts.groupby(stretch).transform("sum") > 0)
