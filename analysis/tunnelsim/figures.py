"""Draws the figures that a study describes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from tunnelsim.description import HeatMap, LineFigure, Where
from tunnelsim.errors import UserError
from tunnelsim.store import Results
from tunnelsim.study import Study
from tunnelsim.tables import combinations, describe, estimate, format_value, levels, read_measured, select

FORMATS = ("pdf", "png", "svg")

# Okabe and Ito's palette. Markers and dashes differ too, for print.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^vP<X"
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.hashsalt": "tunnelsim",
    "pdf.fonttype": 42,
}


@dataclass(frozen=True)
class Drawing:
    """`stem` plus a format's extension is the file. `notes` complete the caption."""

    caption: str
    notes: str
    stem: Path


def draw_figures(study: Study, results: Results, folder: Path) -> list[Drawing]:
    """Leaves out a figure for which there are no runs."""
    folder.mkdir(parents=True, exist_ok=True)
    drawings = []
    for spec in study.description.figures:
        stem = folder / spec.name
        for extension in FORMATS:
            Path(f"{stem}.{extension}").unlink(missing_ok=True)
        runs = _runs_for(study, spec, results)
        if runs.empty:
            continue
        shown = [spec.x, spec.columns, *([spec.series] if isinstance(spec, LineFigure) else [spec.y, spec.rows])]
        others = [name for name in results.manifest.variables if name not in shown and runs[name].notna().any()]
        # What varies without a place in the figure gets one. Averaging over it would draw a curve that no run has.
        unplaced = [name for name in others if runs[name].nunique() > 1]
        fixed: Where = {name: runs[name].dropna().iloc[0] for name in others if name not in unplaced}
        with matplotlib.rc_context(_STYLE):
            if isinstance(spec, LineFigure):
                figure = _draw_lines(study, spec, runs, unplaced, fixed)
            else:
                figure = _draw_heat_map(study, spec, runs, unplaced)
            if results.manifest.overrides:  # the file travels without the report
                figure.text(0, 0, "Changed: " + "; ".join(results.manifest.overrides), size=6, va="top", wrap=True)
            for extension in FORMATS:
                figure.savefig(f"{stem}.{extension}", dpi=150, bbox_inches="tight")
        drawings.append(Drawing(spec.caption, _notes(spec, runs, fixed), stem))
    return drawings


def _metrics_of(spec: LineFigure | HeatMap) -> list[str]:
    return spec.y if isinstance(spec, LineFigure) else [spec.value]


def _runs_for(study: Study, spec: LineFigure | HeatMap, results: Results) -> pd.DataFrame:
    runs = results.runs
    axes = [spec.series] if isinstance(spec, LineFigure) else [spec.y, spec.rows]
    missing = [
        name for name in (spec.x, spec.columns, *axes, *spec.where, *_metrics_of(spec)) if name and name not in runs
    ]
    if missing and results.manifest.partial:
        return runs.iloc[:0]
    if missing:
        raise UserError(f"{study.name}: the figure {spec.name!r} needs {', '.join(missing)}, which runs.csv lacks.")
    # With --set rate_mbps=100, a figure for 20 Mbit/s is drawn for 100 instead.
    changed = {override.partition("=")[0] for override in results.manifest.overrides}
    where = {name: value for name, value in spec.where.items() if name not in changed}
    return select(runs, where)


def _notes(spec: LineFigure | HeatMap, runs: pd.DataFrame, fixed: Where) -> str:
    repetitions = runs["repetition"].nunique()
    notes = [f"With {describe(fixed)}."] if fixed else []
    if repetitions == 1:
        notes.append("One run for each point.")
    else:
        intervals = ", with 95% intervals" if isinstance(spec, LineFigure) else ""
        notes.append(f"Means of {repetitions} repetitions{intervals}.")
    if repetitions > 1 and isinstance(spec, LineFigure) and spec.log_y:
        notes.append("An interval that leaves a logarithmic panel reaches below zero.")
    if unreached := int(runs[_metrics_of(spec)].isna().any(axis=1).sum()):
        notes.append(f"{unreached} of {len(runs)} runs have no value and are left out.")
    return " ".join(notes)


def _panel_title(study: Study, where: Where) -> str:
    return ", ".join(f"{study.label(name)}: {format_value(value)}" for name, value in where.items())


def _draw_lines(study: Study, spec: LineFigure, runs: pd.DataFrame, unplaced: list[str], fixed: Where) -> Figure:
    panels = combinations(runs, [spec.columns] if spec.columns else [])
    series = combinations(runs, ([spec.series] if spec.series else []) + unplaced)
    measured = [select(read_measured(study.ini_path.parent / name), fixed) for name in spec.measured]
    side_by_side = len(panels) == 1
    shape = (1, len(spec.y)) if side_by_side else (len(spec.y), len(panels))
    figure = Figure(figsize=(max(5.5, 3.1 * shape[1]), 2.6 * shape[0] + 0.6), layout="constrained")
    grid = figure.subplots(*shape, squeeze=False, sharey=False if side_by_side else "row")
    styles = [
        {"color": colour, "marker": marker, "linestyle": dash}
        for _, colour, marker, dash in zip(series, cycle(_COLOURS), cycle(_MARKERS), cycle(_DASHES), strict=False)
    ]
    drew_measured = False
    for row, metric in enumerate(spec.y):
        for column, panel in enumerate(panels):
            axes = grid[0][row] if side_by_side else grid[row][column]
            for where, style in zip(series, styles, strict=True):
                _plot_means(axes, select(runs, panel | where), spec.x, metric, markersize=3.5, **style)
                for table in measured:
                    points = select(table, panel | where)
                    if metric in points and not points.empty and _describes(table, spec, fixed | panel | where):
                        drew_measured = True
                        hollow = style | {"linestyle": "none", "markerfacecolor": "none", "alpha": 0.75}
                        _plot_ranges(axes, points, spec.x, metric, markersize=8, **hollow)
            axes.set(xlabel=study.label(spec.x), title=_panel_title(study, panel) if row == 0 else "")
            axes.set_ylabel(study.label(metric) if column == 0 else "")
            _scale(axes, levels(runs, spec.x), logarithmic=metric in spec.log_y)
    for axes in figure.axes:
        if axes.get_yscale() == "linear":
            axes.set_ylim(0, 1.07 * max(_peak(other) for other in axes.get_shared_y_axes().get_siblings(axes)) or 1)

    handles = [
        Line2D([], [], markersize=3.5, label=describe(where) or "simulated", **style)  # type: ignore[arg-type]
        for where, style in zip(series, styles, strict=True)
    ]
    if drew_measured:
        handles.append(
            Line2D([], [], color="0.3", marker="o", ms=8, mfc="none", ls="none", label="measured, with range")
        )
    if len(handles) > 1:
        per_row = max(2, int(figure.get_figwidth() / (0.55 + 0.065 * max(len(str(h.get_label())) for h in handles))))
        figure.legend(handles=handles, loc="outside upper center", ncols=min(len(handles), per_row))
    return figure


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


def _plot_ranges(axes: Axes, table: pd.DataFrame, x: str, metric: str, **style: object) -> None:
    """Measurements have as few as two repetitions, where an interval would dwarf the figure."""
    summary = table.groupby(x)[metric].agg(["mean", "min", "max"])
    spread = np.abs([summary["mean"] - summary["min"], summary["max"] - summary["mean"]])
    axes.errorbar(summary.index, summary["mean"], yerr=spread, elinewidth=0.7, **style)  # type: ignore[arg-type]


def _peak(axes: Axes) -> float:
    return float(axes.dataLim.y1) if math.isfinite(axes.dataLim.y1) else 0


def _scale(axes: Axes, xs: list[float], *, logarithmic: bool) -> None:
    axes.grid(linewidth=0.4, alpha=0.5)
    if not isinstance(xs[0], str) and all(np.diff(xs) >= (xs[-1] - xs[0]) / 10):
        axes.set_xticks(xs)
    values = np.concatenate([np.asarray(line.get_ydata(), dtype=float) for line in axes.lines])
    if logarithmic and (values > 0).any():
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())


def _draw_heat_map(study: Study, spec: HeatMap, runs: pd.DataFrame, unplaced: list[str]) -> Figure:
    columns = combinations(runs, [spec.columns] if spec.columns else [])
    rows = combinations(runs, ([spec.rows] if spec.rows else []) + unplaced)
    xs, ys = levels(runs, spec.x), levels(runs, spec.y)
    size = (max(4.5, (0.42 * len(xs) + 0.4) * len(columns) + 1.4), (0.3 * len(ys) + 0.9) * len(rows) + 0.4)
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(len(rows), len(columns), squeeze=False, sharex=True, sharey=True)
    highest = runs.groupby([spec.x, spec.y, *columns[0], *rows[0]])[spec.value].mean().max()
    scale = Normalize(0, highest if highest > 0 else 1)
    for row_axes, row in zip(grid, rows, strict=True):
        for axes, column in zip(row_axes, columns, strict=True):
            panel = select(runs, row | column)
            means = np.array([[select(panel, {spec.x: x, spec.y: y})[spec.value].mean() for x in xs] for y in ys])
            image = axes.imshow(means, origin="lower", aspect="auto", norm=scale, cmap="viridis")
            for (j, i), mean in np.ndenumerate(means):
                text = (
                    "–" if math.isnan(mean) else f"{mean:.0f}" if mean >= 100 else f"{mean:.{1 if mean >= 1 else 2}f}"
                )
                colour = "white" if scale(mean) < 0.55 else "black"
                axes.text(i, j, text, ha="center", va="center", fontsize=7.5, color=colour)
            axes.set_xticks(range(len(xs)), [format_value(x) for x in xs])
            axes.set_yticks(range(len(ys)), [format_value(y) for y in ys])
            axes.set_title(describe(column | row))
    figure.supxlabel(study.label(spec.x), fontsize=9)
    figure.supylabel(study.label(spec.y), fontsize=9)
    figure.colorbar(image, ax=grid, label=study.label(spec.value), pad=0.015)
    return figure
