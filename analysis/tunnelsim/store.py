"""The stored results of a study: DIR/<study>/runs.csv and manifest.json. Reading them needs no simulator."""

from __future__ import annotations

import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import BaseModel, ValidationError

from tunnelsim.errors import UserError
from tunnelsim.paths import ROOT

FORMAT_VERSION = 1


class _Versioned(BaseModel):
    format_version: int = FORMAT_VERSION


class Manifest(_Versioned):
    """How the table beside it came about."""

    study: str
    source: str
    form: Literal["quick", "full"]
    configs: list[str]
    variables: list[str]
    overrides: list[str]
    repeat: int | None
    partial: bool
    failed_runs: list[str]
    commit: str
    omnetpp: str
    inet: str


@dataclass(frozen=True)
class Results:
    """One study's table."""

    manifest: Manifest
    runs: pd.DataFrame


def save_results(folder: Path, results: Results) -> None:
    """Writes both files."""
    results.runs.to_csv(folder / "runs.csv", index=False, float_format="%.8g", lineterminator="\n")
    (folder / "manifest.json").write_text(results.manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")


def load_results(folder: Path) -> Results:
    """Raises UserError if the files are missing, damaged or from a later format."""
    try:
        text = (folder / "manifest.json").read_text(encoding="utf-8")
        if (version := _Versioned.model_validate_json(text).format_version) > FORMAT_VERSION:
            raise UserError(f"{folder} has result format {version}; this tunnelsim reads up to {FORMAT_VERSION}.")
        manifest = Manifest.model_validate_json(text)
        # Only an empty cell is missing: "null" and "None" are words that a variable may have.
        runs = pd.read_csv(folder / "runs.csv", keep_default_na=False, na_values=[""], true_values=[], false_values=[])
    except FileNotFoundError as error:
        raise UserError(
            f"No results in {folder}: {Path(error.filename).name} is missing. Run the study first."
        ) from error
    except (ValidationError, ValueError) as error:
        raise UserError(f"The results in {folder} are damaged: {error}") from error
    if missing := [column for column in ("config", *manifest.variables, "repetition") if column not in runs]:
        raise UserError(f"{folder / 'runs.csv'} lacks the columns {', '.join(missing)}. Is it still comma-separated?")
    return Results(manifest, runs)


def result_folders(out: Path) -> list[Path]:
    """The studies that have results in a folder."""
    folders = sorted(path.parent for path in out.glob("*/manifest.json") if not path.parent.name.startswith("."))
    if not folders:
        raise UserError(f"No results in {out}. Run a study first, such as `tunnelsim run nested-depth`.")
    return folders


def current_commit() -> str:
    """The checkout's commit, with "-dirty" if it has changes."""
    try:
        command = ["git", "-C", str(ROOT), "describe", "--always", "--dirty", "--abbrev=12"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return "unknown"
