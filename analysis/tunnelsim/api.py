"""The functions for notebooks and scripts. They need no simulator."""

from __future__ import annotations

import os
import warnings
from pathlib import Path

import pandas as pd

from tunnelsim.common.errors import UserError, did_you_mean
from tunnelsim.common.paths import REFERENCE_RESULTS, RESULTS
from tunnelsim.results.measured import MEASURED_FILE, is_measured_table, read_measured_table
from tunnelsim.results.store import load_results, results_folder
from tunnelsim.results.tables import summarize as _summarize
from tunnelsim.results.tables import with_booleans


def load(
    study: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    table: str = "runs",
    stored: bool = False,
) -> pd.DataFrame:
    """A study's runs, one row each, or with `table` one of its curves or "measured". `attrs` has the manifest.

    `study` and `out` are as `tunnelsim run` took them; or `study` is the folder that has runs.csv. With `stored`, the
    results are those that came with tunnelsim.
    """
    if stored and out is not None:
        raise UserError("Give `out` or `stored`, not both.")
    folder = Path(study).expanduser()
    if (
        out is not None
        or stored
        or not ((folder / "manifest.json").is_file() or is_measured_table(folder / MEASURED_FILE))
    ):
        folder = results_folder(os.fspath(study), REFERENCE_RESULTS if stored else Path(out or RESULTS).expanduser())
    if table == "measured" and is_measured_table(folder / MEASURED_FILE):  # the study need not have been simulated
        return with_booleans(read_measured_table(folder / MEASURED_FILE))
    results = load_results(folder)
    for doubt in results.doubts:
        warnings.warn(f"{results.manifest.study}: {doubt}", stacklevel=2)
    tables = {"runs": results.runs, **results.curves}
    if table not in tables:
        raise UserError(f"{folder} has no table {table!r}. It has {', '.join(tables)}.{did_you_mean(table, tables)}")
    loaded = with_booleans(tables[table])
    loaded.attrs = dict(results.manifest.model_dump().items())
    return loaded


def summarize(
    runs: pd.DataFrame, metrics: str | list[str] | None = None, by: str | list[str] | None = None
) -> pd.DataFrame:
    """Each metric's mean, METRIC_ci95 (half its 95% interval, by Student's t) and METRIC_n (runs that reached it).

    By default it takes all metrics, and makes one row for each configuration and combination of the variables.
    """
    columns = [str(name) for name in runs.columns]
    if "repetition" not in columns and (by is None or metrics is None):
        raise UserError(
            "This table has no column `repetition` to part variables from metrics. Give `metrics` and `by`."
        )
    parting = columns.index("repetition") if "repetition" in columns else 0
    groups = columns[:parting] if by is None else [by] if isinstance(by, str) else by
    numbers = [name for name in columns[parting + 1 :] if name in runs.select_dtypes("number") and name not in groups]
    chosen = numbers if metrics is None else [metrics] if isinstance(metrics, str) else metrics
    for name in (*groups, *chosen):
        if name not in columns:
            raise UserError(f"No column {name!r}.{did_you_mean(name, columns)}")
    return _summarize(runs, groups, chosen)
