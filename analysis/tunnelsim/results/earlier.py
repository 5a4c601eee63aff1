"""Keeps a study's tables in DIR/<study>/earlier/N/ when new ones would take rows from them."""

from __future__ import annotations

import filecmp
import shutil
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from tunnelsim.common.errors import UserError
from tunnelsim.results.integrity import row_texts
from tunnelsim.results.manifest import read_manifest
from tunnelsim.results.store import load_results


@dataclass(frozen=True)
class Earlier:
    """`out` is a folder of results like any other, with copies of `files`. `loss` says why they were kept."""

    out: Path
    files: list[str]
    loss: str


def set_aside(folder: Path, new: Path) -> Earlier | None:
    """Copies the tables in `folder`, unless those in `new` have all their rows."""
    if not (folder / "runs.csv").is_file() or not (loss := _loss(folder, new)):
        return None
    names = {"manifest.json", *(path.name for path in new.glob("*.csv"))}
    with suppress(UserError):
        names |= {f"{curve}.csv" for curve in read_manifest(folder / "manifest.json").curves}
    files = sorted(name for name in names if (folder / name).is_file())
    for number in count(1):
        copy = folder / "earlier" / str(number) / folder.name
        if not copy.parent.exists():
            copy.mkdir(parents=True)
            for name in files:
                shutil.copyfile(folder / name, copy / name)
            break
        if filecmp.cmpfiles(folder, copy, files, shallow=False)[0] == files:
            break
    return Earlier(copy.parent, files, loss)


def _loss(folder: Path, new: Path) -> str | None:
    try:
        old_results = load_results(folder)
    except UserError as error:
        return str(error).removesuffix(" Run the study first.").removesuffix(".")
    new_results = load_results(new)
    before, after = old_results.runs, new_results.runs
    shared = [name for name in before if name in after]
    kept = set(row_texts(after[shared]))
    if lost := sum(row not in kept for row in row_texts(before[shared])):
        return f"{lost} of the {len(before)} earlier rows have left the table or changed"
    if dropped := [name for name in before.columns if name not in after and before[name].notna().any()]:
        return f"The table no longer has {', '.join(dropped)}"
    if dropped := [f"{name}.csv" for name in old_results.curves if name not in new_results.curves]:
        return f"The study no longer has {', '.join(dropped)}"
    return None
