"""Each point's simulated mean over its measured one, with the intervals of both, on logarithmic axes."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from tunnelsim.report.plots.style import add_legend, panel_title, series_names, series_styles
from tunnelsim.results.tables import combinations, select
from tunnelsim.study.description import AgreementFigure
from tunnelsim.study.study import Study

_MARGIN = 1.4
_BAND: dict[str, Any] = {"color": "0.2", "linewidth": 0}
_BAND_ALPHA = 0.13


def draw_agreement(study: Study, spec: AgreementFigure, points: dict[str, pd.DataFrame]) -> Figure:
    """`points` has a table from `compare` for each metric, with means above 0."""
    everything = pd.concat(points.values())
    panels = combinations(everything, [spec.columns] if spec.columns else [])
    series = combinations(everything, [spec.series] if spec.series else [])
    styles = [style | {"linestyle": "none", "markersize": 3.5} for style in series_styles(len(series))]
    shape = (1, len(points)) if len(panels) == 1 else (len(points), len(panels))
    figure = Figure(figsize=(max(4.2, 3.5 * shape[1]), 3.5 * shape[0] + 0.5), layout="constrained")
    grid = figure.subplots(*shape, squeeze=False).reshape(len(points), len(panels))
    for row, (metric, table) in zip(grid, points.items(), strict=True):
        means = table[["simulated", "measured"]].to_numpy()
        for axes, panel in zip(row, panels, strict=True):
            _draw_frame(axes, means.min() / _MARGIN, means.max() * _MARGIN, spec.bands_pct.get(metric, []))
            for where, style in zip(series, styles, strict=True):
                _plot_points(axes, select(table, panel | where), style)
            title = ", ".join(filter(None, (study.label(metric), panel_title(study, panel))))
            axes.set(xlabel="Measured", ylabel="Simulated", title=title)
    title, names = series_names(study, series)
    handles: list[Artist] = [Line2D([], [], label=name, **style) for name, style in zip(names, styles, strict=True)]
    add_legend(figure, title, handles)
    return figure


def _draw_frame(axes: Axes, low: float, high: float, bands_pct: list[float]) -> None:
    ends = np.array([low, high])
    axes.plot(ends, ends, color="0.25", linewidth=0.7)
    handles = []
    for depth, band in enumerate(sorted(bands_pct, reverse=True), 1):
        axes.fill_between(ends, ends * (1 - band / 100), ends * (1 + band / 100), alpha=_BAND_ALPHA, **_BAND)
        handles.append(Patch(label=f"within {band:g}%", alpha=1 - (1 - _BAND_ALPHA) ** depth, **_BAND))
    if handles:
        axes.legend(handles=handles[::-1], loc="lower right", fontsize=8)
    axes.set(xscale="log", yscale="log", xlim=(low, high), ylim=(low, high), aspect="equal")
    axes.grid(linewidth=0.4, alpha=0.5)
    ticks = (1,) if high > 1000 * low else (1, 3) if high > 30 * low else (1, 2, 3, 5, 7)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(subs=ticks))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.10g}"))
        axis.set_minor_formatter(NullFormatter())


def _plot_points(axes: Axes, table: pd.DataFrame, style: dict[str, Any]) -> None:
    widths: dict[str, Any] = {"xerr": table["measured_ci95"].fillna(0), "yerr": table["simulated_ci95"].fillna(0)}
    axes.errorbar(table["measured"], table["simulated"], elinewidth=0.5, alpha=0.85, **widths, **style)
