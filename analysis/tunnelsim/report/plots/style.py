"""What all figures share."""

from __future__ import annotations

from itertools import cycle
from typing import Any

from matplotlib.artist import Artist
from matplotlib.figure import Figure

from tunnelsim.results.tables import describe, format_value
from tunnelsim.study.description import Where
from tunnelsim.study.study import Study

# Okabe and Ito's palette, with grey for its faint yellow. Markers and dashes differ too, for print.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
_MARKERS = "osD^vP<X*"  # one more than the colours, so that a repeated colour has another marker
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "legend.frameon": False,
    "svg.hashsalt": "tunnelsim",
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a user's $ is a dollar sign
}


def freeze_layout(figure: Figure) -> None:
    """Lays it out once, within STYLE. While a figure has any engine, even "none", savefig draws each format twice."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)


def series_styles(count: int) -> list[dict[str, Any]]:
    """A colour, a marker and a dash for each series."""
    return [
        {"color": colour, "marker": marker, "linestyle": dash}
        for _, colour, marker, dash in zip(range(count), cycle(_COLOURS), cycle(_MARKERS), cycle(_DASHES), strict=False)
    ]


def panel_title(study: Study, where: Where) -> str:
    """Such as "Loss (%): 1"."""
    return ", ".join(f"{study.label(name)}: {format_value(value)}" for name, value in where.items())


def series_names(study: Study, series: list[Where]) -> tuple[str, list[str]]:
    """The legend's title and entries. One variable is named in the title, with its unit, and several in each entry."""
    if len(series[0]) == 1:
        (name,) = series[0]
        return study.label(name), [format_value(where[name]) for where in series]
    return "", [describe(where) or "simulated" for where in series]


def add_legend(figure: Figure, title: str, handles: list[Artist]) -> None:
    """Above the panels, unless there is only one entry."""
    if len(handles) > 1:
        inches = [0.55 + 0.065 * len(str(handle.get_label())) for handle in handles]
        width = figure.get_figwidth()
        per_row = len(handles) if sum(inches) < 0.95 * width else max(2, int(width / max(inches)))
        figure.legend(handles=handles, title=title, loc="outside upper center", ncols=min(len(handles), per_row))
