"""The stored results of a study: DIR/<study>/runs.csv, its curves and manifest.json. They need no simulator."""

from __future__ import annotations

import json
import subprocess
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

import pandas as pd

from tunnelsim.common.errors import UserError
from tunnelsim.common.paths import IS_CHECKOUT, ROOT
from tunnelsim.results.csvfiles import read_table, unescape, with_texts, write_table
from tunnelsim.results.integrity import inspect_tables, record_of
from tunnelsim.results.manifest import Manifest, read_manifest
from tunnelsim.results.measured import MEASURED_FILE, is_measured_table, read_measured_table
from tunnelsim.results.migration import migrated
from tunnelsim.results.tables import format_value
from tunnelsim.study.description import Description
from tunnelsim.study.study import Study, find_study

FAILURES_FILE = "failed-runs.txt"
OUTDATED_FILE = "outdated.txt"
OUTDATED = "Every run of the latest sweep failed. These are the results of an earlier one."


@dataclass(frozen=True)
class Results:
    """One study's tables. `doubts` has a sentence for each reason not to trust the simulated ones."""

    manifest: Manifest
    runs: pd.DataFrame
    curves: dict[str, pd.DataFrame] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)
    measured: pd.DataFrame | None = None


def save_results(folder: Path, results: Results) -> None:
    """Writes the tables and the manifest."""
    records = {}
    for name, table in {"runs": results.runs, **results.curves}.items():
        write_table(folder / f"{name}.csv", table)
        records[name] = record_of(_read(folder, name, has_escaped_cells=True, has_escaped_heading=True))
    manifest = results.manifest.model_copy(update={"escaped": True, "tables": records})
    (folder / "manifest.json").write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")


def load_results(folder: Path) -> Results:
    """Raises UserError if the files are missing, damaged or from a later format."""
    manifest = read_manifest(_existing(folder / "manifest.json"))
    tables = {
        name: _read(folder, name, has_escaped_cells=manifest.escaped, has_escaped_heading=bool(manifest.tables))
        for name in ("runs", *manifest.curves)
    }
    doubts = inspect_tables(folder, manifest, tables) + [OUTDATED] * (folder / OUTDATED_FILE).exists()
    for table in tables.values():
        _restore_empty_strings(table, manifest.variables)
    manifest, tables = migrated(manifest, tables)
    measured = read_measured_table(folder / MEASURED_FILE) if is_measured_table(folder / MEASURED_FILE) else None
    return Results(manifest, tables.pop("runs"), tables, doubts, measured)


def _read(folder: Path, name: str, *, has_escaped_cells: bool, has_escaped_heading: bool) -> pd.DataFrame:
    table = read_table(_existing(folder / f"{name}.csv"), words=["config"])
    table = with_texts(table, unescape) if has_escaped_cells else table
    return table.rename(columns=unescape) if has_escaped_heading else table


def _restore_empty_strings(table: pd.DataFrame, variables: list[str]) -> None:
    """All runs of a section have a variable or none does, so an empty cell beside full ones is the value ""."""
    for name in (name for name in variables if table[name].hasnans):
        cells = table[name]
        is_empty = cells.isna() & cells.notna().groupby(table["config"]).transform("any")
        if is_empty.any():
            table[name] = cells.map(format_value, na_action="ignore").mask(is_empty, "")


def _existing(path: Path) -> Path:
    if not path.exists():
        raise UserError(f"No results in {path.parent}: {path.name} is missing. Run the study first.")
    return path


def find_result_folders(out: Path) -> list[Path]:
    """The studies that have results in a folder, even if these have lost their manifest."""
    tables = (path for path in out.glob("*/runs.csv") if (path.parent / ".cache").is_dir())
    return sorted({path.parent for path in (*out.glob("*/manifest.json"), *tables) if path.parent.name[0] != "."})


def result_folders(out: Path) -> list[Path]:
    """The same, of which there must be one."""
    if not (folders := find_result_folders(out)):
        raise UserError(f"No results in {out}. Run a study first, such as `tunnelsim run nested-depth`.")
    return folders


def current_commit() -> str:
    """The checkout's commit, with "-dirty" if it has changes. Of a package, its commit from git or else its version."""
    if not IS_CHECKOUT:
        package = metadata.distribution("tunnelsim")
        origin = json.loads(package.read_text("direct_url.json") or "{}")
        return str(origin.get("vcs_info", {}).get("commit_id", "")[:12] or package.version)
    try:
        command = ["git", "-C", str(ROOT), "describe", "--always", "--dirty", "--abbrev=12"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return "unknown"


def results_folder(name_or_path: str, out: Path) -> Path:
    """By the folder's own name, or by what `tunnelsim run` was given."""
    if "/" not in name_or_path and (out / name_or_path / "manifest.json").is_file():
        return out / name_or_path
    return out / find_study(name_or_path).name


def study_of(manifest: Manifest) -> Study:
    """Results outlive the ini file that made them. Without it they get the default figures and no claims."""
    path = Path(manifest.source)
    if path.is_absolute() and not path.is_file():
        return Study(manifest.study, path, Description(title=manifest.study))
    return find_study(manifest.source)
