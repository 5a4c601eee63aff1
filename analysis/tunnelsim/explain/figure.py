"""Draws a timeline: what limited the flow, its goodput, and each layer's state below that."""

from __future__ import annotations

from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tunnelsim.explain.limits import limits_of, shares_of
from tunnelsim.explain.sentences import EVENTS, count_of
from tunnelsim.explain.timeline import Part, Timeline
from tunnelsim.report.figures import FORMATS
from tunnelsim.report.plots.style import STYLE, freeze_layout, series_styles

_BINS = 100
_MOST_LIMITS = 6
_LINK = "#777777"


def draw_timeline(timeline: Timeline, title: str, stem: Path) -> None:
    """`stem` plus a format's extension is each file."""
    senders = timeline.of_kind("application", "layer")
    colours = {part.name: style["color"] for part, style in zip(senders, series_styles(len(senders)), strict=True)}
    events = [
        (part, counter)
        for part in timeline.of_kind("application", "layer", "return", "shaper", "link", "backlink")
        for counter in EVENTS
        if part.increments(counter).any()
        or (part in senders and counter in {"timeouts", "retransmissions"} and part[counter].notna().any())
    ]
    limits = min(_MOST_LIMITS, sum(share >= 0.005 for share in shares_of(timeline).values()))
    heights = [0.2 * limits + 0.1, 1.5, 1.3, 1.3, 1.3, 0.18 * len(events) + 0.1]
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(11, sum(heights) + 1.6), layout="constrained")
        panels = figure.subplots(len(heights), sharex=True, height_ratios=heights)
        figure.suptitle(title, size=9, wrap=True)
        _draw_limits(panels[0], timeline, limits)
        _draw_goodput(panels[1], timeline)
        _draw_senders(panels[2], panels[3], timeline, colours)
        _draw_queues(panels[4], timeline, colours)
        _draw_events(panels[5], events, colours)
        for axes in panels[1:5]:
            _finish(axes, timeline)
        panels[-1].set(xlabel="Time (s)", xlim=(timeline.times[0], timeline.times[-1]))
        freeze_layout(figure)
        for extension in FORMATS:
            figure.savefig(f"{stem}.{extension}", dpi=130)


def _stretches(holds: pd.Series[bool]) -> list[tuple[float, float]]:
    """The start and the length of each. A sample stands for the time since the one before."""
    times = holds.index.to_numpy()
    edges = np.flatnonzero(np.diff(np.concatenate([[False], holds.to_numpy()[1:], [False]])))
    return [(times[start], times[end] - times[start]) for start, end in edges.reshape(-1, 2)]


def _label_rows(axes: Axes, labels: list[str], title: str) -> None:
    axes.set_yticks(range(len(labels)), labels, size=8)
    axes.yaxis.tick_right()
    axes.tick_params(axis="y", length=0)
    axes.set_ylim(max(len(labels), 1) - 0.5, -0.5)
    axes.set_title(title, loc="left")


def _draw_limits(axes: Axes, timeline: Timeline, count: int) -> None:
    limits, shares = limits_of(timeline), list(shares_of(timeline).items())[:count]
    for row, (limit, _) in enumerate(shares):
        axes.broken_barh(_stretches(limits == limit), (row - 0.35, 0.7), color="#333333", linewidth=0)
    _label_rows(axes, [f"{share:.0%}: {limit.clause.partition(':')[0]}" for limit, share in shares], "What limited it")


def _draw_goodput(axes: Axes, timeline: Timeline) -> None:
    edges = np.linspace(timeline.times[0], timeline.times[-1], _BINS + 1)

    def in_bins(counter: pd.Series[float]) -> pd.Series[float]:
        return pd.Series(np.diff(np.interp(edges, timeline.times, counter.fillna(0))))

    width = edges[1] - edges[0]
    axes.stairs(
        8e-6 * in_bins(timeline.bytes_read) / width,
        edges,
        baseline=None,
        color="black",
        label="this flow's goodput",
        zorder=3,
    )
    if link := timeline.bottleneck:
        sent, busy = 8e-6 * in_bins(link["sentBytes"]), in_bins(link["busyTime"])
        axes.stairs(sent / width, edges, fill=True, color="#cccccc", label=f"all frames on {link.name}")
        # A link shows its rate only while it sends.
        rate = (sent / busy.where(busy > 0.05 * width)).to_numpy()
        axes.stairs(rate, edges, baseline=None, color=_LINK, linestyle=":", label="the rate of that link")
    axes.set_ylabel("Mbit/s")


def _draw_senders(windows: Axes, round_trips: Axes, timeline: Timeline, colours: dict[str, str]) -> None:
    for part in timeline.of_kind("application", "layer"):
        if part["windowBytes"].notna().any():
            colour = colours[part.name]
            windows.plot(part["windowBytes"] / 1000, color=colour, linewidth=1.2, label=part.name)
            windows.plot(part["inFlightBytes"] / 1000, color=colour, linewidth=0.5, alpha=0.4)
            round_trips.plot(
                1000 * part["roundTrip"].where(part["roundTrip"] > 0), color=colour, linewidth=1.2, label=part.name
            )
    windows.set_ylabel("Window (kB),\nand faint: in flight")
    round_trips.set_ylabel("Round trip (ms)")


def _draw_queues(axes: Axes, timeline: Timeline, colours: dict[str, str]) -> None:
    for part in timeline.of_kind("layer", "shaper", "link", "backlink"):
        for figure, place, dash in (("queueBytes", "queue", "-"), ("unsentBytes", "send buffer", "--")):
            is_expected = figure == "queueBytes" and (part.kind in {"layer", "shaper"} or part is timeline.bottleneck)
            if is_expected or timeline.mean(part[figure]) > 1500:
                colour, style = colours.get(part.name, _LINK), {"shaper": ":", "backlink": "-."}.get(part.kind, dash)
                axes.plot(part[figure] / 1000, style, color=colour, linewidth=1, label=f"{place} of {part.name}")
    axes.set_ylabel("Waiting (kB)")


def _draw_events(axes: Axes, events: list[tuple[Part, str]], colours: dict[str, str]) -> None:
    labels = []
    for row, (part, counter) in enumerate(events):
        counts = part.increments(counter)
        axes.vlines(
            counts.index[counts > 0], row - 0.35, row + 0.35, color=colours.get(part.name, _LINK), linewidth=0.8
        )
        labels.append(f"{count_of(part, counter)}: {part.name}")
    _label_rows(axes, labels, "Events")


def _finish(axes: Axes, timeline: Timeline) -> None:
    is_down = pd.Series(False, timeline.times)
    for link in timeline.of_kind("link"):
        is_down |= (link["isDown"] == 1) & (link["busyTime"].max() > 0)
    for index, (start, length) in enumerate(_stretches(is_down)):
        label = "a link is down" if index == 0 and axes.get_ylabel() == "Mbit/s" else None
        axes.axvspan(start, start + length, color="#b3001b", alpha=0.12, linewidth=0, label=label)
    axes.set_ylim(bottom=0)
    axes.grid(linewidth=0.4, alpha=0.5)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)
