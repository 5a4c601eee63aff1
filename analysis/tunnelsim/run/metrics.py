"""Turns the scalars of one run into the metric columns of runs.csv."""

from __future__ import annotations

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from tunnelsim.simulator.result_files import Scalars
from tunnelsim.study.description import PLACEHOLDER, Metric, Scalar, column_pattern

_Place = tuple[str, str]
"""A scalar's module and name."""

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
    finder = _finder_for(tuple(scalars))
    for name, metric in metrics.items():
        divisor = 1.0
        if metric.per:
            divisor = math.fsum(scalars[place] for place in finder.by_column(metric.per, "").get("", []))
        for column, places in finder.by_column(metric, name).items():
            reached = [scalars[place] for place in places if not math.isnan(scalars[place])]
            row[column] = (
                _COMBINE[metric.combine](reached) * metric.scale / divisor if reached and divisor else math.nan
            )
    for name, metric in metrics.items():
        if name in row and metric.only_if and not row.get(metric.only_if):
            row[name] = math.nan
    return row


class _Finder:
    """The runs of a sweep mostly have the same scalars, so each search serves many."""

    def __init__(self, places: tuple[_Place, ...]) -> None:
        self._places = places
        self._found: dict[tuple[str, str, str], dict[str, list[_Place]]] = {}

    def by_column(self, wanted: Scalar, name: str) -> dict[str, list[_Place]]:
        if (asked := (wanted.module, wanted.scalar, name)) not in self._found:
            found = defaultdict(list)
            names = re.compile(column_pattern(wanted.scalar))
            for module, scalar in self._places:
                if (named := names.fullmatch(scalar)) and (placed := re.fullmatch(wanted.module, module)):
                    found[_column(name, named, placed)].append((module, scalar))
            self._found[asked] = dict(found)
        return self._found[asked]


_finder_for = lru_cache(maxsize=16)(_Finder)


def _column(name: str, scalar: re.Match[str], module: re.Match[str]) -> str:
    """A placeholder takes the number in the scalar's name, or else the module's index, counted from 1."""
    return PLACEHOLDER.sub(lambda _: scalar[1] if scalar.groups() else str(int(module[1]) + 1), name)
