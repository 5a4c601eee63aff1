"""Distributions and time series, averaged over the repetitions."""

from __future__ import annotations

import math

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tunnelsim.report.plots.style import add_legend, panel_title, series_names, series_styles
from tunnelsim.results.tables import combinations, format_value, select
from tunnelsim.study.description import Curve, CurveFigure
from tunnelsim.study.study import Study

_MOST_TICKS = 60


def draw_curves(study: Study, spec: CurveFigure, points: pd.DataFrame, unplaced: list[str]) -> Figure:
    """`unplaced` variables become further series."""
    curve = study.description.curves[spec.curve]
    panels = combinations(points, [spec.columns] if spec.columns else [])
    series = combinations(points, ([spec.series] if spec.series else []) + unplaced)
    styles = [
        style | ({"markersize": 3.5} if curve.kind == "sequence" else {"marker": "none"})
        for style in series_styles(len(series))
    ]
    figure = Figure(figsize=(max(5.5, 3.1 * len(panels)), 3.2), layout="constrained")
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False, sharey=True)[0], panels, strict=True):
        means = [mean_curve(select(points, panel | where), curve) for where in series]
        if curve.kind == "rate":
            # A series that has ended, such as a transfer that never resumed, goes on at 0 beside the others.
            means = [mean.reindex(sorted(select(points, panel)[curve.x].unique()), fill_value=0) for mean in means]
        if spec.between:
            means = [mean[mean.index.to_series().between(*spec.between)] for mean in means]
        for mean, style in zip(means, styles, strict=True):
            axes.plot(mean.index, mean, drawstyle="steps-post", linewidth=1.2, zorder=3, **style)
        axes.set(xlabel=study.label(curve.x), title=panel_title(study, panel))
        axes.grid(linewidth=0.4, alpha=0.5)
        axes.set_xlim(left=0)
        if curve.kind == "sequence":
            found = select(points, panel).groupby(curve.x)["name"]
            ticks = found.agg(lambda names: "/".join(dict.fromkeys(map(format_value, names))))
            ticks = ticks.iloc[:: math.ceil(len(ticks) / _MOST_TICKS)]
            axes.set_xticks(ticks.index, ticks, rotation=40, ha="right", size=7)
            axes.set_xlim(left=0.5)
        if spec.between:
            axes.set_xlim(*spec.between)
        elif curve.kind == "distribution":
            # The last half percent, such as the messages that waited for a timeout, would squeeze the rest.
            axes.set_xlim(
                right=1.15 * max((float((mean >= 99.5).idxmax()) for mean in means if not mean.empty), default=1)
            )
    figure.axes[0].set_ylabel(study.label(curve.y))
    # A little below 0, or the axis would hide a series that stays there.
    figure.axes[0].set_ylim(bottom=-0.01 * figure.axes[0].get_ylim()[1])
    title, names = series_names(study, series)
    add_legend(figure, title, [Line2D([], [], label=name, **style) for name, style in zip(names, styles, strict=True)])
    return figure


def mean_curve(points: pd.DataFrame, curve: Curve) -> pd.Series[float]:
    """A distribution is stored only where it rises, and a time series only until its last value."""
    by_run = points.pivot_table(index=curve.x, columns=["config", "repetition"], values=curve.y)
    if curve.kind == "value":  # a run has none before its first and after its last
        return by_run.mean(axis=1)
    return (by_run.ffill() if curve.kind == "distribution" else by_run).fillna(0).mean(axis=1)
