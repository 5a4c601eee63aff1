"""Holds simulated runs against measured ones, point by point."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import pandas as pd

from tunnelsim.results.measured import MEASURED_FILE, SETTINGS_COLUMN
from tunnelsim.results.store import Results
from tunnelsim.results.tables import factors_of, read_measured, summarize
from tunnelsim.study.description import meaning
from tunnelsim.study.study import Study


@dataclass(frozen=True)
class Measurements:
    """A study's measured runs, and the file that they are from. `left_out` counts those made with other settings."""

    table: pd.DataFrame
    source: str
    left_out: int = 0


def measurements_of(study: Study, results: Results) -> Measurements | None:
    """Those beside the results, or else the table that study.toml names, if the study was run as it is shipped."""
    manifest = results.manifest
    if (table := results.measured) is not None:
        is_alike = table[SETTINGS_COLUMN].isin(manifest.settings.values()) | (not manifest.settings)
        return Measurements(table[is_alike], f"{manifest.study}/{MEASURED_FILE}", int((~is_alike).sum()))
    sets_parameters = manifest.profile or any(
        text.partition("=")[0] not in manifest.variables for text in manifest.overrides
    )
    if (name := study.description.measured) is None or sets_parameters:
        return None
    return Measurements(read_measured(study.ini_path.parent / name, study.metrics()), name.replace("../", ""))


def at_points_of(runs: pd.DataFrame, measured: pd.DataFrame, study: Study, results: Results) -> pd.DataFrame:
    """The measured rows at the point of any of the runs, with the runs' `config` and values of the variables."""
    variables = results.manifest.variables
    shared = [name for name in factors_of(study, runs, variables) if name in measured]
    rows: dict[tuple[object, ...], list[int]] = defaultdict(list)
    for number, row in enumerate(measured.to_dict("records")):
        rows[tuple(meaning(row[name]) for name in shared)].append(number)
    points = runs.drop_duplicates(factors_of(study, runs, variables) or ["config"])[["config", *variables]]
    pairs = [
        (place, number)
        for place, point in enumerate(points.to_dict("records"))
        for number in rows[tuple(meaning(point[name]) for name in shared)]
    ]
    values = measured.drop(columns=points.columns, errors="ignore").iloc[[number for _, number in pairs]]
    return points.iloc[[place for place, _ in pairs]].reset_index(drop=True).join(values.reset_index(drop=True))


def compare(runs: pd.DataFrame, measured: pd.DataFrame, variables: list[str], metric: str) -> pd.DataFrame:
    """A row for each point at which both have a value: `simulated` and `measured`, as by `summarize`, and `error_pct`.

    `measured` comes from `at_points_of`. Where its mean is 0, there is no error in per cent.
    """
    sides = (
        table[variables].assign(**{side: table.get(metric, float("nan"))})
        for side, table in (("simulated", runs), ("measured", measured))
    )
    both = summarize(pd.concat(sides, ignore_index=True), variables, ["simulated", "measured"])
    both = both.dropna(subset=["simulated", "measured"])
    return both.assign(error_pct=100 * (both["simulated"] / both["measured"].where(both["measured"] != 0) - 1))
