"""Puts finished runs together as a study's tables."""

from __future__ import annotations

import re

import pandas as pd

from tunnelsim.common.errors import UserError
from tunnelsim.results.manifest import Manifest
from tunnelsim.results.store import Results, current_commit
from tunnelsim.results.tables import compute_column, factors_of
from tunnelsim.run.cache import RunCache
from tunnelsim.run.curves import compute_means
from tunnelsim.run.flows import flow_table
from tunnelsim.run.sweep import Sweep
from tunnelsim.simulator.result_files import ScaveReader
from tunnelsim.study.description import PLACEHOLDER, Curve, column_pattern
from tunnelsim.study.identity import settings_digest
from tunnelsim.study.plan import Run
from tunnelsim.study.study import Study


def tabulate(sweep: Sweep) -> Results:
    """The rows are in the plan's order, whichever run ended first."""
    plan, metrics, errors, cache = sweep.plan, sweep.metrics, sweep.errors, sweep.cache
    study, request = plan.study, plan.request
    finished = [run for run in plan.runs if run.key in metrics]
    failed = [run for run in plan.runs if run.key in errors]
    variables = plan.variables
    _require_free_names(study, variables)
    table = table_of(study, finished, variables, metrics)
    points = table[["config", *variables, "repetition"]]
    reader = ScaveReader(plan.simulator)
    curves = {name: _curve(points, finished, curve, cache, reader) for name, curve in study.description.curves.items()}
    for name, curve in study.description.curves.items():
        table = table.join(compute_means(curves[name], curve).reindex(table.index, fill_value=0))
    for name, column in study.description.computed.items():
        table[name] = compute_column(table, column, factors_of(study, points, variables))
    if study.description.flows:
        curves.setdefault("flows", flow_table(points, [sweep.flows[run.key] for run in finished]))
    manifest = Manifest(
        study=study.name,
        source=study.source,
        form="full" if request.full else "quick",
        configs=list(dict.fromkeys(run.config for run in plan.runs)),
        variables=variables,
        overrides=[str(override) for override in request.overrides],
        profile=str(request.profile) if request.profile else None,
        sources=plan.own_code.digests,
        settings={config: settings_digest(ini, config) for config, ini in plan.inis.items()},
        repeat=request.repeat,
        partial=request.is_partial,
        failed_runs=[f"{run}: {errors[run.key]}" for run in failed],
        missing=[{name: str(value) for name, value in _point(run).items()} for run in failed],
        curves=list(curves),
        commit=current_commit(),
        **plan.simulator.versions(),
    )
    return Results(manifest, table, curves)


def table_of(study: Study, runs: list[Run], variables: list[str], metrics: dict[str, dict[str, float]]) -> pd.DataFrame:
    """A row for each run, without the columns that come from curves or from other columns."""
    points = pd.DataFrame(map(_point, runs), columns=["config", *variables, "repetition"])
    return _with_metrics(points, pd.DataFrame([metrics[run.key] for run in runs], index=points.index), study)


def _require_free_names(study: Study, variables: list[str]) -> None:
    curves = study.description.curves.values()
    names = [*study.description.derived_columns, *(name for curve in curves for name in curve.columns)]
    if taken := [name for name in names if name in {"config", *variables, "repetition"}]:
        raise UserError(
            f"{study.name}: a curve or computed column takes the name of the variable {taken[0]}. Rename it."
        )


def _point(run: Run) -> dict[str, str | int]:
    return {"config": run.config, **run.variables, "repetition": run.repetition}


def _curve(points: pd.DataFrame, runs: list[Run], curve: Curve, cache: RunCache, reader: ScaveReader) -> pd.DataFrame:
    by_run = {index: cache.curve(run.key, curve, reader) for index, run in enumerate(runs)}
    return points.join(pd.concat(by_run).droplevel(1), how="inner")


def _with_metrics(points: pd.DataFrame, values: pd.DataFrame, study: Study) -> pd.DataFrame:
    columns: list[str] = []
    for name in study.metrics():
        pattern = column_pattern(name)
        found = sorted(
            (column for column in values.columns if re.fullmatch(pattern, column)), key=lambda c: (len(c), c)
        )
        columns += found or ([name] if name in study.description.columns and not PLACEHOLDER.search(name) else [])
    return pd.concat([points, values.reindex(columns=[name for name in columns if name not in points])], axis=1)
