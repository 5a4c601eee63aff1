"""States how far the simulated means are from the measured ones."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from tunnelsim.results.comparison import at_points_of, compare, measurements_of
from tunnelsim.results.store import Results
from tunnelsim.results.tables import describe, factors_of
from tunnelsim.study.study import Study


@dataclass(frozen=True)
class Errors:
    """One metric's, at the points that have an error in per cent. `points` is as from `compare`, with a column `at`."""

    metric: str
    label: str
    points: pd.DataFrame

    @property
    def median_pct(self) -> float:
        """Of the errors' sizes."""
        return float(self.points["error_pct"].abs().median())

    def __str__(self) -> str:
        errors = self.points["error_pct"]
        if not errors.any():
            return f"{self.label} equals the measured mean at every measured point."
        if len(errors) == 1:
            return f"{self.label} differs from the measured mean by {errors.iloc[0]:+.1f}% at the one measured point."
        return (
            f"{self.label} differs from the measured means by {errors.min():+.1f}% to {errors.max():+.1f}% "
            f"at {len(errors)} points, and by {self.median_pct:.1f}% at the median."
        )


@dataclass(frozen=True)
class Reality:
    """A whole study against its measurements. `versions` names the programs that they were made with."""

    source: str
    left_out: int
    versions: list[str]
    errors: list[Errors]


def errors_of(
    study: Study, runs: pd.DataFrame, measured: pd.DataFrame, factors: list[str], metrics: list[str]
) -> list[Errors]:
    """For those of the metrics that both tables have. `measured` comes from `at_points_of`."""
    varying = [name for name in factors if runs[name].nunique(dropna=False) > 1]
    found = []
    for metric in metrics:
        points = compare(runs, measured, varying, metric).dropna(subset="error_pct")
        places = [
            describe({name: row[name] for name in varying if pd.notna(row[name])}) for row in points.to_dict("records")
        ]
        if not points.empty:
            found.append(Errors(metric, study.label(metric), points.assign(at=places)))
    return found


def hold_against_reality(study: Study, results: Results) -> Reality | None:
    """None if the study has no measurements."""
    if (measurements := measurements_of(study, results)) is None:
        return None
    runs, manifest = results.runs, results.manifest
    measured = at_points_of(runs, measurements.table, study, results)
    metrics = [
        str(name) for name in runs.drop(columns=manifest.point_columns).select_dtypes("number") if name in measured
    ]
    versions = [
        f"{name.removesuffix('_version')} {' and '.join(map(str, measured[name].dropna().unique()))}"
        for name in map(str, measured.columns)
        if name.endswith("_version") and measured[name].notna().any()
    ]
    errors = errors_of(study, runs, measured, factors_of(study, runs, manifest.variables), metrics)
    return Reality(measurements.source, measurements.left_out, versions, errors)
