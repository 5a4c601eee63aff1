"""The schema of manifest.json."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from tunnelsim.common.errors import UserError
from tunnelsim.common.textfiles import read_text

FORMAT_VERSION = 1


class _Versioned(BaseModel):
    format_version: int = Field(default=FORMAT_VERSION, ge=1)


class TableRecord(BaseModel):
    """What a table held when it was written. The digest is of its values, however a spreadsheet saves or sorts them."""

    rows: int
    columns: list[str]
    digest: str


class Manifest(_Versioned):
    """How the tables beside it came about. The first results of format 1 lack the fields that have a default."""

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
    curves: list[Annotated[str, Field(pattern=r"^[\w-]+$")]] = []
    profile: str | None = None
    sources: dict[str, str] = {}
    missing: list[dict[str, str]] = []
    settings: dict[str, str] = {}
    escaped: bool = False
    tables: dict[str, TableRecord] = {}

    @property
    def changes(self) -> list[str]:
        """The options that set the runs apart from the study as it is shipped."""
        return [*(f"--set {text}" for text in self.overrides), *([f"--profile {self.profile}"] if self.profile else [])]

    @property
    def point_columns(self) -> list[str]:
        """Those with which every table begins, and which tell its runs apart."""
        return ["config", *self.variables, "repetition"]


def read_manifest(path: Path) -> Manifest:
    """Raises UserError if it is damaged or from a later format."""
    text = read_text(path)
    try:
        if (version := _Versioned.model_validate_json(text).format_version) > FORMAT_VERSION:
            raise UserError(f"{path.parent} has result format {version}; this tunnelsim reads up to {FORMAT_VERSION}.")
        manifest = Manifest.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"{path} is damaged: {' '.join([*map(str, first['loc']), first['msg']])}.") from error
    if len(set(manifest.point_columns)) < len(manifest.point_columns):
        raise UserError(f"{path} is damaged: it names a variable twice.")
    if "runs" in manifest.curves or (manifest.tables and set(manifest.tables) != {"runs", *manifest.curves}):
        raise UserError(f"{path} is damaged: its `curves` and `tables` disagree.")
    return manifest
