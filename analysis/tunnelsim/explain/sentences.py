"""Says in words what a timeline shows."""

from __future__ import annotations

from tunnelsim.explain.limits import shares_of
from tunnelsim.explain.timeline import Part, Timeline
from tunnelsim.run.flows import FlowRow

EVENTS = {
    "lostFrames": "lost frame",
    "drops": "queue drop",
    "windowDrops": "full-window drop",
    "timeouts": "timeout",
    "retransmissions": "retransmission",
}
"""The counters of a timeline's parts."""

_LEAST_SHARE = 0.02
_KINDS = {"exchange": "an exchange", "paced": "a paced flow", "call": "one direction of a call"}


def describe_flow(flow: FlowRow) -> str:
    """Such as "a transfer from client.app[0] to server.app[0]"."""
    kind = _KINDS.get(str(flow["kind"]), f"a {flow['kind']}")
    return kind + "".join(
        f" {word} {flow[end]}" for word, end in (("from", "sender"), ("to", "receiver")) if end in flow
    )


def count_of(part: Part, counter: str) -> str:
    """Such as "3 timeouts"."""
    count = int(part.increments(counter).sum())
    return f"{count:,} {EVENTS[counter]}{'s' * (count != 1)}"


def explanation(flow: FlowRow, timeline: Timeline) -> list[str]:
    """Its paragraphs."""
    seconds, read = timeline.steps.sum(), timeline.bytes_read.iloc[-1]
    since = "after the warm-up" if timeline.times[0] > float(flow["start_s"]) + 1e-6 else "from its start"
    opening = (
        f"Flow {flow['flow']} is {describe_flow(flow)}. "
        f"It delivered {_size(read)} in the {_digits(seconds)} s {since}, "
        f"which is {_digits(8e-6 * read / seconds)} Mbit/s."
    )
    shares = [(limit, share) for limit, share in shares_of(timeline).items() if share >= _LEAST_SHARE]
    limits = [
        f"For {share:.0%}{' of that time' * (rank == 0)}, {limit.clause}." for rank, (limit, share) in enumerate(shares)
    ]
    paragraphs = [[opening], limits, [*_link_use(timeline), *_waiting(timeline)], _repairs(timeline)]
    return [" ".join(sentences) for sentences in paragraphs if sentences]


def _link_use(timeline: Timeline) -> list[str]:
    link = timeline.bottleneck
    if link is None or not (sent := link["sentBytes"].max()):
        return []
    busy, own = link["busyTime"].max() / timeline.steps.sum(), timeline.bytes_read.iloc[-1] / sent
    is_alone = sum(other.number == link.number for other in timeline.of_kind("link")) == 1
    share = f", and this flow's data made up {min(own, 1):.0%} of its bytes" * is_alone
    return [f"{_capitalized(link.name)} was sending for {busy:.0%} of the time{share}."]


def _waiting(timeline: Timeline) -> list[str]:
    sentences = []
    for application in timeline.of_kind("application"):
        round_trip = application["roundTrip"][application["roundTrip"] > 0] * 1000
        if not round_trip.empty:
            weights = timeline.steps[round_trip.sort_values().index]
            median = round_trip[(weights.cumsum() >= weights.sum() / 2).idxmax()]
            sentences.append(
                f"The flow's round trip was {_digits(round_trip.min())} ms at best, "
                f"and {_digits(median)} ms in the median."
            )
    places = {
        f"the queue of {part.name}": timeline.mean(part["queueBytes"])
        for part in timeline.of_kind("link", "backlink", "shaper", "layer", "return")
    }
    places |= {
        f"the send buffer of {part.name}": timeline.mean(part["unsentBytes"])
        for part in timeline.of_kind("layer", "return")
    }
    least = max([1500, *(amount / 10 for amount in places.values())])
    if filled := [
        f"{_size(amount)} in {place}"
        for place, amount in sorted(places.items(), key=lambda entry: -entry[1])
        if amount >= least
    ]:
        sentences.append(f"The data that waited on the way was on average {_joined(filled)}.")
    return sentences


def _repairs(timeline: Timeline) -> list[str]:
    def events_of(part: Part) -> list[str]:
        return [count_of(part, counter) for counter in EVENTS if part.increments(counter).any()]

    parts = timeline.of_kind("link", "backlink", "shaper", "layer", "return", "application")
    sentences = [f"{_capitalized(part.name)} had {_joined(events_of(part))}." for part in parts if events_of(part)]
    return sentences or ["Nothing was lost or sent again on its way."]


def _capitalized(name: str) -> str:
    return name[0].upper() + name[1:]


def _joined(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _size(amount: float) -> str:
    return f"{_digits(amount / 1e6)} MB" if amount >= 1e6 else f"{_digits(amount / 1e3)} kB"
