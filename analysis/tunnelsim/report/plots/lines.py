"""Means over a variable, with their intervals: lines, or bars if the variable's values are words."""

from __future__ import annotations

import math
import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from tunnelsim.common.errors import UserError
from tunnelsim.report.plots.style import add_legend, panel_title, series_names, series_styles
from tunnelsim.results.tables import combinations, estimate, evaluate, format_number, levels, read_measured, select
from tunnelsim.study.description import LineFigure, Where, meaning
from tunnelsim.study.study import Study

_LABEL_WIDTH = 34  # characters that fit beside a panel
_TICK_WIDTH = 33  # and below one
_HATCHES = ("", "//", "..", "xx", "--")
_HOLLOW: dict[str, Any] = {"linestyle": "none", "markerfacecolor": "none", "alpha": 0.75, "markersize": 8}
_FORMULA_STYLE: dict[str, Any] = {"color": "0.55", "linewidth": 0.7, "zorder": 1}


def draw_lines(
    study: Study, spec: LineFigure, runs: pd.DataFrame, own: pd.DataFrame, unplaced: list[str], fixed: Where
) -> Figure:
    """`own` are the study's measurements at the runs' points, which take the place of the figure's tables.

    `unplaced` variables become further series; `fixed` ones select from those tables.
    """
    panels = combinations(runs, [spec.columns] if spec.columns else [])
    series = combinations(runs, ([spec.series] if spec.series else []) + unplaced)
    measured = [select(_measurements(study, spec, name), fixed) for name in spec.measured] if own.empty else [own]
    side_by_side = len(panels) == 1
    shape = (1, len(spec.y)) if side_by_side else (len(spec.y), len(panels))
    words = [] if pd.api.types.is_numeric_dtype(runs[spec.x]) else levels(runs, spec.x)
    panel_inches = min(max(3.1, 0.2 * len(words) * len(series)), 5.5)  # a bar needs room for its value
    figure = Figure(figsize=(max(5.5, panel_inches * shape[1]), 2.6 * shape[0] + 0.6), layout="constrained")
    # The eye compares the heights of bars, so those of one unit need one scale.
    one_scale = not side_by_side or (bool(words) and len({name.rpartition("_")[2] for name in spec.y}) == 1)
    grid = figure.subplots(*shape, squeeze=False, sharey="row" if one_scale else False)
    styles = series_styles(len(series))
    drew_measured = False
    lowest: dict[Axes, float] = {}
    for row, metric in enumerate(spec.y):
        for column, panel in enumerate(panels):
            axes = grid[0][row] if side_by_side else grid[row][column]
            lowest[axes] = min(0.0, float(runs[metric].min())) if metric in runs else 0
            published = [
                [
                    points
                    for table in measured
                    if metric in (points := select(table, panel | where))
                    and points[metric].notna().any()
                    and _describes(table, spec, fixed | panel | where)
                ]
                for where in series
            ]
            drew_measured = drew_measured or any(published)
            if words:
                # An empty place would look like a bar of zero.
                shown = [word for word in words if (select(runs, panel)[spec.x] == word).any()] or words
                _plot_bars(axes, [select(runs, panel | where) for where in series], published, spec.x, shown, metric)
            for where, style, tables in [] if words else zip(series, styles, published, strict=True):
                _plot_means(axes, select(runs, panel | where), spec.x, metric, markersize=3.5, **style)
                _plot_formulas(axes, select(runs, panel | where), spec, metric)
                for points in tables:
                    _plot_ranges(axes, points, spec.x, metric, **(style | _HOLLOW))
            axes.set(xlabel=study.label(spec.x), title=panel_title(study, panel) if row == 0 else "")
            axes.set_ylabel(textwrap.fill(study.label(metric), _LABEL_WIDTH) if column == 0 else "")
            _scale(axes, levels(runs, spec.x), log_x=spec.log_x, log_y=metric in spec.log_y)
    _fit_linear_axes(lowest, has_bars=bool(words))

    title, names = series_names(study, series)
    handles: list[Artist] = [
        Patch(facecolor=style["color"], hatch=_HATCHES[index % len(_HATCHES)], label=name)
        if words
        else Line2D([], [], markersize=3.5, label=name, **style)
        for index, (name, style) in enumerate(zip(names, styles, strict=True))
    ]
    handles += [Line2D([], [], label=formula.label, **_FORMULA_STYLE) for formula in spec.formulas]
    if drew_measured:
        handles.append(
            Line2D([], [], color="0.3", marker="o", ms=8, mfc="none", ls="none", label="measured, with range")
        )
    add_legend(figure, title, handles)
    return figure


def _measurements(study: Study, spec: LineFigure, name: str) -> pd.DataFrame:
    table = read_measured(study.ini_path.parent / name, spec.y)
    if spec.x not in table or not set(spec.y) & set(table.columns):
        raise UserError(f"{name} needs the columns {spec.x} and {' or '.join(spec.y)}, separated by commas.")
    return table


def _describes(measured: pd.DataFrame, spec: LineFigure, shown: Where) -> bool:
    """What the measurements have no column for, such as the kind of TCP, must be as the figure first had it."""
    return not select(
        pd.DataFrame([shown]), {name: v for name, v in spec.where.items() if name not in measured}
    ).index.empty


def _plot_means(axes: Axes, table: pd.DataFrame, x: str, metric: str, **style: object) -> None:
    xs = levels(table, x)
    estimates = [estimate(table[table[x] == value][metric]) for value in xs]
    means, widths = [entry.mean for entry in estimates], [entry.half_width for entry in estimates]
    errors = None if all(map(math.isnan, widths)) else np.nan_to_num(widths)
    axes.errorbar(xs, means, yerr=errors, linewidth=1.2, elinewidth=0.7, capsize=2, **style)  # type: ignore[arg-type]


def _plot_formulas(axes: Axes, table: pd.DataFrame, spec: LineFigure, metric: str) -> None:
    for formula in spec.formulas:
        if formula.y == metric and not table.empty:
            xs = np.linspace(table[spec.x].min(), table[spec.x].max(), 200)
            points = table.iloc[[0] * len(xs)].reset_index(drop=True).assign(**{spec.x: xs})
            axes.plot(xs, evaluate(points, formula.value), **_FORMULA_STYLE)


def _plot_bars(
    axes: Axes, series: list[pd.DataFrame], measured: list[list[pd.DataFrame]], x: str, words: list[str], metric: str
) -> None:
    width = 0.8 / len(series)
    narrow = len(series) * len(words) > 8
    present = np.array([[(table[x] == word).any() for word in words] for table in series])
    offsets = (present.cumsum(axis=0) - (present.sum(axis=0) + 1) / 2) * width
    for index, (table, style) in enumerate(zip(series, series_styles(len(series)), strict=True)):
        estimates = [estimate(table[table[x] == word][metric]) for word in words]
        means = [entry.mean for entry in estimates]
        bars = axes.bar(
            np.arange(len(words)) + offsets[index],
            means,
            width,
            yerr=np.nan_to_num([entry.half_width for entry in estimates]),
            error_kw={"linewidth": 0.7},
            color=style["color"],
            hatch=_HATCHES[index % len(_HATCHES)],
        )
        for points in measured[index]:
            places = dict(zip(map(meaning, words), np.arange(len(words)) + offsets[index], strict=True))
            placed = points.assign(**{x: points[x].map(meaning).map(places)})
            _plot_ranges(axes, placed, x, metric, color="0.1", marker="o", zorder=3, **_HOLLOW)
        rounded = [mean if abs(mean) >= 1000 else float(f"{mean:.3g}") for mean in means]
        labels = ["" if math.isnan(mean) else format_number(mean) for mean in rounded]
        padding = (2 if narrow else 0) + (_HOLLOW["markersize"] / 2 if measured[index] else 0)
        axes.bar_label(bars, labels, size=6.5, rotation=90 if narrow else 0, padding=padding)
    _name_bars(axes, words)
    axes.set_axisbelow(True)


def _name_bars(axes: Axes, words: list[str]) -> None:
    """Names that would touch are broken at their underscores, or else slanted, which narrows the panel."""
    for names in (words, [word.replace("_", "\n") for word in words]):
        if len(names) * max(len(line) for name in names for line in name.split("\n")) <= _TICK_WIDTH:
            axes.set_xticks(range(len(words)), names)
            return
    axes.set_xticks(
        range(len(words)), words, rotation=25 if len(words) <= 8 else 45, ha="right", rotation_mode="anchor"
    )


def _plot_ranges(axes: Axes, table: pd.DataFrame, x: str, metric: str, **style: object) -> None:
    """Measurements have as few as two repetitions, where an interval would dwarf the figure."""
    summary = table.groupby(x)[metric].agg(["mean", "min", "max"])
    spread = np.abs([summary["mean"] - summary["min"], summary["max"] - summary["mean"]])
    axes.errorbar(summary.index, summary["mean"], yerr=spread, elinewidth=0.7, **style)  # type: ignore[arg-type]


def _fit_linear_axes(lowest: dict[Axes, float], *, has_bars: bool) -> None:
    """They start at zero unless a run lies below it. An interval alone does not lower them."""
    for axes in lowest:
        if axes.get_yscale() == "linear":
            shared = axes.get_shared_y_axes().get_siblings(axes)
            top = (1.25 if has_bars else 1.07) * max(0, *map(_peak, shared)) or 1  # bars have their values above them
            least = min(lowest[other] for other in shared)
            axes.set_ylim(least - 0.2 * (top - least) if least < 0 else 0, top)


def _peak(axes: Axes) -> float:
    return float(axes.dataLim.y1) if math.isfinite(axes.dataLim.y1) else 0


def _scale(axes: Axes, xs: list[float], *, log_x: bool, log_y: bool) -> None:
    axes.grid(linewidth=0.4, alpha=0.5)
    if log_x and not isinstance(xs[0], str) and xs[0] > 0:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.10g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    elif not isinstance(xs[0], str) and all(np.diff(xs) >= (xs[-1] - xs[0]) / (10 if xs[-1] < 100 else 7)):
        axes.set_xticks(xs)
    elif not isinstance(xs[0], str) and xs[-1] >= 10_000:
        axes.locator_params("x", nbins=4)  # more numbers of that length would touch
    if log_y and _peak(axes) > 0:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.10g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
