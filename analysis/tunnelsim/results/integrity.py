"""Holds stored tables against their manifest and each other."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from tunnelsim.common.digests import digest_of
from tunnelsim.common.errors import UserError
from tunnelsim.results.csvfiles import require_numbers
from tunnelsim.results.manifest import Manifest, TableRecord
from tunnelsim.results.tables import as_numbers

_WORDS_OF_OTHER_TABLES = (
    "name",
    *(prefix + name for prefix in ("", "flow_") for name in ("kind", "sender", "receiver")),
)


def record_of(table: pd.DataFrame) -> TableRecord:
    """For a table as it was read from its file."""
    return TableRecord(rows=len(table), columns=list(table.columns), digest=digest_of(sorted(row_texts(table))))


def row_texts(table: pd.DataFrame) -> list[str]:
    """Equal for rows with equal values, whether a file has 5 or 5.0."""
    columns = []
    for name in table:
        texts = {cell: _cell_text(cell) for cell in table[name].dropna().unique()}
        columns.append(table[name].map(texts).fillna("").tolist())
    return ["\t".join(row) for row in zip(*columns, strict=True)]


def _cell_text(cell: str | float) -> str:
    try:
        return f"{float(cell):.8g}"
    except ValueError:
        return str(cell).lower() if cell in {"TRUE", "FALSE"} else str(cell)


def inspect_tables(folder: Path, manifest: Manifest, tables: dict[str, pd.DataFrame]) -> list[str]:
    """Raises UserError for damage that leaves a table unusable. Returns a sentence for each lesser sign of it."""
    doubts = []
    for name, table in tables.items():
        path, record = folder / f"{name}.csv", manifest.tables.get(name)
        _require_columns(path, table, manifest, record)
        if record and len(table) != record.rows:
            raise UserError(f"{path} is damaged: it has {len(table)} rows, and {record.rows} were written.")
        if record and record_of(table[record.columns]).digest != record.digest:
            doubts.append(f"{path} is damaged or edited: its values are not those that were written.")
        if not record and not path.read_bytes().endswith((b"\n", b"\r")):
            doubts.append(f"{path} may be damaged: it ends in the middle of a line.")
    if not manifest.tables:
        _require_all_runs(folder, manifest, tables)
        doubts += _uneven_repetitions(folder / "runs.csv", manifest, tables["runs"])
    return doubts


def _require_columns(path: Path, table: pd.DataFrame, manifest: Manifest, record: TableRecord | None) -> None:
    expected = [*manifest.point_columns, *(record.columns if record else [])]
    if missing := [name for name in dict.fromkeys(expected) if name not in table]:
        raise UserError(f"{path} is damaged: it lacks the columns {', '.join(missing)}. Is it still comma-separated?")
    words = {"config", *manifest.variables, *(_WORDS_OF_OTHER_TABLES if path.stem != "runs" else [])}
    # A user may have added a column of notes. Without a record, that is one without any number.
    written = record.columns if record else [name for name in table if _has_a_number(table[name]) or len(table) == 1]
    require_numbers(path, table, [name for name in (*written, "repetition") if name not in words])
    if table[["config", "repetition"]].isna().any(axis=None):
        raise UserError(f"{path} is damaged: a row lacks its config or its repetition.")


def _has_a_number(cells: pd.Series[str]) -> bool:
    return bool(pd.to_numeric(cells, errors="coerce").notna().any() or cells.isna().any())


def _require_all_runs(folder: Path, manifest: Manifest, tables: dict[str, pd.DataFrame]) -> None:
    """Without a record of the rows, the other files bear witness."""
    runs, path = tables["runs"], folder / "runs.csv"
    if runs.empty:
        raise UserError(f"{path} is damaged: it has no rows.")
    if strangers := set(runs["config"]) - set(manifest.configs):
        raise UserError(f"{path} is damaged: manifest.json has no configuration {min(strangers)!r}.")
    failed = {text.partition(" #")[0] for text in manifest.failed_runs}
    if lost := [config for config in manifest.configs if config not in {*runs["config"], *failed}]:
        raise UserError(f"{path} is damaged: it has no row of {', '.join(lost)}.")
    if (finished := _raw_runs(folder, manifest)) > len(runs):
        raise UserError(f"{path} is damaged: it has {len(runs)} rows, and raw/ has {finished} runs.")
    known = set(row_texts(runs[manifest.point_columns]))
    for name in manifest.curves:
        if not set(row_texts(tables[name][manifest.point_columns].drop_duplicates())) <= known:
            raise UserError(f"{path} or {name}.csv is damaged: the second has runs that the first lacks.")


def _raw_runs(folder: Path, manifest: Manifest) -> int:
    named = re.compile(rf"({'|'.join(map(re.escape, manifest.configs))})-\d+")
    return sum(1 for file in folder.glob("raw/*.sca") if named.fullmatch(file.stem))


def _uneven_repetitions(path: Path, manifest: Manifest, runs: pd.DataFrame) -> Iterator[str]:
    """Every repetition of a configuration has the same points, unless a constraint says otherwise."""
    if manifest.failed_runs or _raw_runs(path.parent, manifest) == len(runs):
        return
    for config, rows in runs.groupby("config", sort=False):
        counts = as_numbers(rows["repetition"]).value_counts()
        if counts.nunique() > 1 or set(counts.index) != set(range(manifest.repeat or len(counts))):
            yield f"{path} may be damaged: {config} lacks some repetitions of its points."
