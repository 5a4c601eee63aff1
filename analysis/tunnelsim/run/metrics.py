"""Turns the scalars of one run into the metric columns of runs.csv."""

from __future__ import annotations

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from tunnelsim.simulator.result_files import Scalars
from tunnelsim.study.description import PLACEHOLDER, Metric, Scalar, column_pattern

_COMBINE: dict[str, Callable[[list[float]], float]] = {
    "sum": math.fsum,
    "mean": statistics.fmean,
    "min": min,
    "max": max,
    "median": statistics.median,
    "p95": lambda values: float(np.percentile(values, 95)),
}


def compute_metrics(scalars: Scalars, metrics: dict[str, Metric]) -> dict[str, float]:
    """A metric that the run did not reach is NaN. One whose module does not exist in the run is left out."""
    row: dict[str, float] = {}
    for name, metric in metrics.items():
        divisor = math.fsum(_matching(scalars, metric.per, "")[""]) if metric.per else 1.0
        for column, values in _matching(scalars, metric, name).items():
            reached = [value for value in values if not math.isnan(value)]
            row[column] = (
                _COMBINE[metric.combine](reached) * metric.scale / divisor if reached and divisor else math.nan
            )
    for name, metric in metrics.items():
        if name in row and metric.only_if and not row.get(metric.only_if):
            row[name] = math.nan
    return row


def _matching(scalars: Scalars, wanted: Scalar, name: str) -> dict[str, list[float]]:
    by_column = defaultdict(list)
    names = re.compile(column_pattern(wanted.scalar))
    for (module, scalar), value in scalars.items():
        if (named := names.fullmatch(scalar)) and (placed := re.fullmatch(wanted.module, module)):
            by_column[_column(name, named, placed)].append(value)
    return by_column


def _column(name: str, scalar: re.Match[str], module: re.Match[str]) -> str:
    """A placeholder takes the number in the scalar's name, or else the module's index, counted from 1."""
    return PLACEHOLDER.sub(lambda _: scalar[1] if scalar.groups() else str(int(module[1]) + 1), name)
