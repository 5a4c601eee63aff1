"""Chooses the runs for each figure that a study describes, and writes its files."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tunnelsim.common.digests import digest_of
from tunnelsim.common.errors import UserError
from tunnelsim.report.default_figures import default_figures
from tunnelsim.report.errors import errors_of
from tunnelsim.report.exports import export_comparison, export_curves, export_means
from tunnelsim.report.plots.agreement import draw_agreement
from tunnelsim.report.plots.curves import draw_curves
from tunnelsim.report.plots.heatmap import draw_heat_map
from tunnelsim.report.plots.lines import draw_lines
from tunnelsim.report.plots.style import STYLE, freeze_layout
from tunnelsim.results.comparison import at_points_of, compare, measurements_of
from tunnelsim.results.manifest import Manifest
from tunnelsim.results.store import Results
from tunnelsim.results.tables import as_numbers, combinations, describe, factors_of, format_value, select
from tunnelsim.study.description import AgreementFigure, AnyFigure, CurveFigure, HeatMap, LineFigure, Where
from tunnelsim.study.study import Study

FORMATS = ("pdf", "png", "svg")
CLAIMS_TABLE = "claims-table"
_INDEX = ".drawn"
"""Names the figures in its folder, so that those of other settings can be removed and a user's files can stay."""


@dataclass(frozen=True)
class Drawing:
    """`stem` plus a format's extension is the file. `notes` complete the caption."""

    caption: str
    notes: str
    stem: Path


def draw_figures(study: Study, results: Results, folder: Path) -> list[Drawing]:
    """Leaves out a figure for which there are no runs."""
    folder.mkdir(parents=True, exist_ok=True)
    specs = study.description.figures or default_figures(study, results)
    _remove_earlier(folder, [spec.name for spec in specs])
    measurements = measurements_of(study, results)
    drawings = []
    for spec in specs:
        stem = folder / spec.name
        runs = _runs_for(study, spec, results)
        if runs.empty:
            continue
        measured = runs.iloc[:0]
        if measurements and not isinstance(spec, CurveFigure):
            measured = at_points_of(runs, measurements.table, study, results)
        with matplotlib.rc_context(STYLE):
            if isinstance(spec, AgreementFigure):
                notes = _draw_agreement(study, spec, results.manifest, runs, measured, stem)
            else:
                notes = _draw_means(study, spec, results.manifest, runs, measured, stem)
        if notes is not None:
            factors = factors_of(study, runs, results.manifest.variables)
            errors = errors_of(study, runs, measured, factors, _metrics_of(spec))
            sentences = [notes, *map(str, errors), _missing_note(spec, results.manifest)]
            drawings.append(Drawing(spec.caption, " ".join(filter(None, sentences)), stem))
    with (folder / _INDEX).open("a", encoding="utf-8") as index:
        index.write(_origin(study, results))
    return drawings


def _draw_means(
    study: Study,
    spec: LineFigure | HeatMap | CurveFigure,
    manifest: Manifest,
    runs: pd.DataFrame,
    measured: pd.DataFrame,
    stem: Path,
) -> str:
    """Returns the notes."""
    shown = _variables_of(spec)
    factors = factors_of(study, runs, manifest.variables)
    others = [name for name in factors if name not in shown and runs[name].notna().any()]
    # What varies without a place in the figure gets one. Averaging over it would draw a curve that no run has.
    varying = [name for name in others if runs[name].nunique() > 1]
    # A section that lacks such a variable would drop out of the figure.
    lacked = [name for name in varying if runs[name].hasnans]
    runs, measured = (table.assign(**{name: _as_words(table[name]) for name in lacked}) for table in (runs, measured))
    fixed: Where = {name: runs[name].dropna().iloc[0] for name in others if name not in varying}
    unplaced = varying if study.description.figures else _not_given_by_x(spec, runs, varying)
    if isinstance(spec, LineFigure):
        figure = draw_lines(study, spec, runs, measured, unplaced, fixed)
    elif isinstance(spec, CurveFigure):
        figure = draw_curves(study, spec, runs, unplaced)
    else:
        figure = draw_heat_map(study, spec, runs, unplaced)
    _save(figure, spec, manifest, stem)
    placed = list(dict.fromkeys([*filter(None, shown), *varying]))
    if isinstance(spec, CurveFigure):
        export_curves(runs, placed, study.description.curves[spec.curve], stem)
    else:
        export_means(study, runs, placed, _metrics_of(spec), stem)
    return _notes(spec, runs, fixed, placed)


def _draw_agreement(
    study: Study, spec: AgreementFigure, manifest: Manifest, runs: pd.DataFrame, measured: pd.DataFrame, stem: Path
) -> str | None:
    """Returns the notes, or None if nothing has been measured at these runs' points."""
    factors = factors_of(study, runs, manifest.variables)
    variables = list(dict.fromkeys([*factors, *filter(None, _variables_of(spec))]))
    compared = {metric: compare(runs, measured, variables, metric) for metric in spec.y}
    positive = {metric: table[(table[["simulated", "measured"]] > 0).all(axis=1)] for metric, table in compared.items()}
    if not (points := {metric: table for metric, table in positive.items() if not table.empty}):
        return None
    _save(draw_agreement(study, spec, points), spec, manifest, stem)
    export_comparison(compared, stem)
    hidden = sum(map(len, compared.values())) - sum(map(len, points.values()))
    return "Means of each point, with 95% intervals." + f" {hidden} means of 0 or less are left out." * (hidden > 0)


def are_current(study: Study, results: Results, folder: Path) -> bool:
    """Whether the figures in the folder were drawn from these tables and this description."""
    index = folder / _INDEX
    return index.is_file() and index.read_bytes().endswith(_origin(study, results).encode())


def _origin(study: Study, results: Results) -> str:
    measured = "" if results.measured is None else results.measured.to_csv()
    return f"# {digest_of([study.description.model_dump_json(), results.manifest.model_dump_json(), measured])}\n"


def _save(figure: Figure, spec: AnyFigure, manifest: Manifest, stem: Path) -> None:
    # The file travels without the report.
    missing = _missing_note(spec, manifest)
    changes = f"Changed: {'; '.join(manifest.changes)}" if manifest.changes else ""
    if remarks := "\n".join(filter(None, (missing, changes))):
        figure.text(0, 0, remarks, size=6, va="top", wrap=True, color="#b3001b" if missing else "black")
    freeze_layout(figure)
    box = figure.get_tightbbox().padded(0.1)
    for extension in FORMATS:
        figure.savefig(f"{stem}.{extension}", dpi=150, bbox_inches=box)


def _remove_earlier(folder: Path, names: list[str]) -> None:
    index = folder / _INDEX
    earlier = re.findall(r"^[\w-]{1,200}$", os.fsdecode(index.read_bytes()), re.MULTILINE) if index.exists() else []
    for name in {*earlier, *names, CLAIMS_TABLE}:
        for extension in (*FORMATS, "csv", "tex"):
            (folder / f"{name}.{extension}").unlink(missing_ok=True)
    index.write_text("".join(f"{name}\n" for name in names), encoding="utf-8")


def _not_given_by_x(spec: AnyFigure, runs: pd.DataFrame, variables: list[str]) -> list[str]:
    """One that moves in step with x would make a series of each point."""
    if not isinstance(spec, LineFigure):
        return variables
    return [name for name in variables if runs.groupby(spec.x)[name].nunique().max() > 1]


def _missing_note(spec: AnyFigure, manifest: Manifest) -> str:
    """Format 1 may name failed runs without their points. Then any figure may lack them."""
    points = select(pd.DataFrame(manifest.missing).apply(as_numbers), _selection(spec, manifest))
    count = len(points) if manifest.missing else len(manifest.failed_runs)
    if count == 0:
        return ""
    shown = [name for name in _variables_of(spec) if name and name in points]
    places = [describe(where) for where in combinations(points, shown)] if shown else []
    at = f", at {'; '.join(places[:4])}{' and more' * (len(places) > 4)}" if places else ""
    return f"Missing: {count} failed run{'s' * (count > 1)}{at}."


def _variables_of(spec: AnyFigure) -> list[str | None]:
    if isinstance(spec, HeatMap):
        return [spec.x, spec.columns, spec.y, spec.rows]
    return [spec.x if isinstance(spec, LineFigure) else None, spec.columns, spec.series]


def _metrics_of(spec: AnyFigure) -> list[str]:
    return (
        spec.y if isinstance(spec, LineFigure | AgreementFigure) else [spec.value] if isinstance(spec, HeatMap) else []
    )


def _runs_for(study: Study, spec: AnyFigure, results: Results) -> pd.DataFrame:
    runs, file, numbers = results.runs, "runs.csv", _metrics_of(spec)
    needed = [*filter(None, _variables_of(spec)), *spec.where, *numbers]
    if isinstance(spec, CurveFigure):
        curve = study.description.curves[spec.curve]
        runs, file = results.curves.get(spec.curve, pd.DataFrame()), f"{spec.curve}.csv"
        if spec.curve in results.curves and runs.empty:
            return runs
        needed, numbers = [*curve.columns, *needed], [curve.x, curve.y]
    missing = [name for name in needed if name not in runs]
    if missing and (results.manifest.partial or results.manifest.failed_runs):
        return runs.iloc[:0]
    figure = f"{study.name}: the figure {spec.name!r}"
    if missing:
        raise UserError(
            f"{figure} needs {', '.join(missing)}, which {file} lacks. If that is new, run the study again."
        )
    if words := [name for name in numbers if not pd.api.types.is_numeric_dtype(runs[name])]:
        raise UserError(f"{figure} needs numbers, and {words[0]} has words.")
    if swept := [name for name in numbers if name in results.manifest.variables and runs[name].nunique() > 1]:
        raise UserError(f"{figure} needs a metric, and {swept[0]} is a variable.")
    placed = list(filter(None, _variables_of(spec)))
    if repeated := [name for name in placed if [*placed, *numbers].count(name) > 1]:
        raise UserError(f"{figure} has {repeated[0]} in two places.")
    runs = select(runs, _selection(spec, results.manifest)).dropna(subset=placed)
    # No axis reaches infinity.
    runs = runs.assign(**{name: runs[name].where(np.isfinite(runs[name])) for name in numbers})
    return runs.assign(**{name: _as_words(runs[name]) for name in placed if runs[name].isin([np.inf, -np.inf]).any()})


def _as_words(values: pd.Series[float]) -> pd.Series[str]:
    return values.map(format_value).where(values.notna(), "–")


def _selection(spec: AnyFigure, manifest: Manifest) -> Where:
    """With --set rate_mbps=100, a figure for 20 Mbit/s is drawn for 100 instead."""
    changed = {override.partition("=")[0] for override in manifest.overrides}
    return {name: value for name, value in spec.where.items() if name not in changed}


def _notes(spec: AnyFigure, runs: pd.DataFrame, fixed: Where, placed: list[str]) -> str:
    counts = runs.groupby(placed, dropna=False)["repetition"].nunique() if placed else [runs["repetition"].nunique()]
    fewest, repetitions = min(counts), max(counts)
    notes = [f"With {describe(fixed)}."] if fixed else []
    if repetitions == 1:
        notes.append("One run for each point.")
    else:
        intervals = ", with 95% intervals" if isinstance(spec, LineFigure) else ""
        notes.append(f"Means of {f'{fewest} to ' * (fewest < repetitions)}{repetitions} repetitions{intervals}.")
    if repetitions > 1 and isinstance(spec, LineFigure) and spec.log_y:
        notes.append("An interval that leaves a logarithmic panel reaches below zero.")
    if unreached := int(runs[_metrics_of(spec)].isna().any(axis=1).sum()):
        notes.append(f"{unreached} of {len(runs)} runs have no value and are left out.")
    return " ".join(notes)
