"""Turns the vectors of one run into the points of a distribution or a time series."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tunnelsim.common.errors import UserError
from tunnelsim.simulator.result_files import Vectors
from tunnelsim.study.description import Curve

_MOST_STEPS = 10_000_000


def compute_curve(vectors: Vectors, curve: Curve) -> pd.DataFrame:
    """The columns `curve.x` and `curve.y`, from the vectors of all modules that match."""
    found = [
        vector
        for (module, name), vector in vectors.items()
        if name == curve.vector and re.fullmatch(curve.module, module)
    ]
    times, values = (np.concatenate([np.empty(0), *(vector[part] for vector in found)]) for part in (0, 1))
    times, values = times[np.isfinite(values)], values[np.isfinite(values)]
    if values.size == 0:
        return pd.DataFrame({name: [] for name in curve.columns})
    if curve.kind == "sequence":
        order = np.argsort(times, kind="stable")
        names = [curve.names.get(value, f"{value:g}") for value in values[order]]
        elapsed = (times[order] - times.min()) * curve.scale
        return pd.DataFrame({curve.x: np.arange(1, values.size + 1), curve.y: elapsed, "name": names})
    if curve.kind != "distribution" and times.max() / curve.step > _MOST_STEPS:
        raise UserError(
            f"A {curve.kind} of {curve.vector} would have over {_MOST_STEPS:,} points. Give it a longer step."
        )
    if curve.kind == "value":
        return _latest_values(found, curve)
    if curve.kind == "rate":
        # The last step is cut short by the end of the data, and would look like a collapse.
        sums = np.bincount((times / curve.step).astype(int), values * curve.scale)[:-1]
        return pd.DataFrame({curve.x: np.arange(sums.size) * curve.step, curve.y: sums / curve.step})
    # Rounded first, so that a value on a step's edge stays there.
    steps, counts = np.unique(np.ceil(np.round(values * curve.scale / curve.step, 9)), return_counts=True)
    shares = np.round(100 * np.cumsum(counts) / values.size, 3)
    return pd.DataFrame({curve.x: np.append(steps[0] - 1, steps) * curve.step, curve.y: np.append(0, shares)})


def _latest_values(vectors: list[tuple[NDArray[np.float64], NDArray[np.float64]]], curve: Curve) -> pd.DataFrame:
    """At each step from the first value to the last, the sum of what each vector had recorded by then."""
    # Rounded first, so that a value on a step's edge stays there.
    by_step = [
        pd.Series(values, np.ceil(np.round(times / curve.step, 9)).astype(int))[np.isfinite(values)]
        .groupby(level=0)
        .last()
        for times, values in vectors
    ]
    table = pd.concat(by_step, axis=1)
    sums = table.reindex(range(table.index.min(), table.index.max() + 1)).ffill().sum(axis=1)
    return pd.DataFrame({curve.x: sums.index * curve.step, curve.y: sums.to_numpy() * curve.scale})


def compute_means(points: pd.DataFrame, curve: Curve) -> pd.DataFrame:
    """The curve's `means` for each run, by which `points` is indexed. After a run's last point its rate is 0."""
    middle = points[curve.x] + curve.step / 2
    amounts = points[curve.y] * curve.step
    return pd.DataFrame(
        {
            name: (amounts * middle.between(*span.between)).groupby(level=0).sum() / (span.between[1] - span.between[0])
            for name, span in curve.means.items()
        }
    )
