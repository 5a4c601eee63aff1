"""Figures for a study that describes none: each metric over the variable with the most values."""

from __future__ import annotations

import re

import pandas as pd

from tunnelsim.results.store import Results
from tunnelsim.study.description import AgreementFigure, AnyFigure, CurveFigure, LineFigure
from tunnelsim.study.study import Study

_MOST_PANELS = 4
_WIDE_RANGE = 50
_AGREEING = ("goodput_mbps", "loaded_rtt_ms")


def default_figures(study: Study, results: Results) -> list[AnyFigure]:
    """Configurations can differ in settings that are no variables, so no figure mixes them."""
    runs, variables = results.runs, results.manifest.variables
    metrics = list(runs.drop(columns=["config", "repetition", *variables]).select_dtypes("number").columns)
    by_config = {str(config): rows for config, rows in runs.groupby("config", sort=False)}
    varying = {config: [name for name in variables if rows[name].nunique() > 1] for config, rows in by_config.items()}
    figures: list[AnyFigure] = []
    for config, rows in by_config.items():
        prefix = f"{config}-" if len(by_config) > 1 else ""
        if varying[config]:
            figures += [
                _over_variables(study, rows, varying[config], metric, _file_name(prefix + metric))
                for metric in _telling(rows, metrics)
            ]
        figures += [
            CurveFigure(
                kind="curves",
                name=_file_name(f"{prefix}{name}-curve"),
                caption=f"{study.label(curve.y)} over {study.label(curve.x)}.",
                where={"config": config},
                curve=name,
            )
            for name, curve in study.description.curves.items()
            if name in results.curves
        ]
    single_points: list[float | str] = [config for config in by_config if not varying[config]]
    for metric in _telling(runs[runs["config"].isin(single_points)], metrics):
        caption = f"{study.label(metric)} in each configuration."
        where = {"config": single_points}
        figures.append(
            LineFigure(kind="lines", name=_file_name(metric), caption=caption, where=where, x="config", y=[metric])
        )
    if results.measured is not None and (both := [name for name in _AGREEING if name in metrics]):
        caption = "The simulated means against those of real Linux."
        figures.append(AgreementFigure(kind="agreement", name="against-measured", caption=caption, y=both))
    return figures


def _telling(runs: pd.DataFrame, metrics: list[str]) -> list[str]:
    """Without those that no run reached, or that are always 0."""
    return [name for name in metrics if runs[name].fillna(0).any()]


def _over_variables(study: Study, runs: pd.DataFrame, varying: list[str], metric: str, name: str) -> LineFigure:
    def is_number(column: str) -> bool:
        return pd.api.types.is_numeric_dtype(runs[column])

    x, *others = sorted(varying, key=lambda column: (not is_number(column), -runs[column].nunique()))
    others = [column for column in others if runs.groupby(x)[column].nunique().max() > 1]
    panels = others[-1] if len(others) > 1 and runs[others[-1]].nunique() <= _MOST_PANELS else None
    config = str(runs["config"].iloc[0])
    return LineFigure(
        kind="lines",
        name=name,
        caption=f"{study.label(metric)} over {study.label(x)} in {config}.",
        where={"config": config},
        x=x,
        y=[metric],
        columns=panels,
        log_x=is_number(x)
        and 0 < runs[x].min() <= runs[x].max() / _WIDE_RANGE
        and runs[x].median() < runs[x].max() / 4,
    )


def _file_name(text: str) -> str:
    return re.sub(r"[^\w-]", "_", text)
