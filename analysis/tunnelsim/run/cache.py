"""A study's finished runs, in DIR/<study>/.cache. A run counts only once its whole folder has been renamed into it."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from tunnelsim.common.digests import digest_of, file_digest
from tunnelsim.common.errors import UserError
from tunnelsim.run import curves
from tunnelsim.simulator.opp_run import LOG, VECTORS
from tunnelsim.simulator.result_files import Scalars, ScaveReader
from tunnelsim.study.description import Curve

_READ = "read"
"""In a run's folder: what scave has read from its files, since reading 10,000 again would take minutes."""


class RunCache:
    """Use it through `open_cache`. `damaged` lists the files that were found so, and are made again."""

    def __init__(self, folder: Path) -> None:
        self._runs, self._logs = folder / "runs", folder / "logs"
        self.scratch = folder / "scratch"
        self.damaged: list[Path] = []
        for emptied in (self.scratch, self._logs):
            _remove(emptied)
        if os.path.lexists(self._runs) and not self._runs.is_dir():
            self.damaged.append(self._runs)
            _remove(self._runs)
        for needed in (self._runs, self._logs, self.scratch):
            needed.mkdir(exist_ok=True)

    def scalars(self, key: str) -> Scalars | None:
        """None unless the run is finished and its files are as it wrote them."""
        folder = self._runs / key
        if not os.path.lexists(folder) or (stored := self._unseal(folder / _READ / "scalars.json")) is None:
            return None
        for name, digest in stored["files"].items():
            if not (folder / name).is_file() or file_digest(folder / name) != digest:
                self.damaged.append(folder / name)
                return None
        return {(module, name): value for module, name, value in stored["scalars"]}

    def keep(self, key: str, folder: Path, scalars: Scalars) -> None:
        """Takes over the files of a run that has ended well."""
        digests = {str(path.relative_to(folder)): file_digest(path) for path in _written(folder)}
        (folder / _READ).mkdir()
        rows = [[*name, value] for name, value in scalars.items()]
        _seal(folder / _READ / "scalars.json", {"files": digests, "scalars": rows})
        _remove(self._runs / key)
        folder.rename(self._runs / key)

    def keep_log(self, key: str, folder: Path | None) -> Path | None:
        """Of a failed run only the log stays, until the next call."""
        if folder is None:
            return None
        log = (folder / LOG).replace(self._logs / f"{key}.log") if (folder / LOG).exists() else None
        _remove(folder)
        return log

    def curve(self, key: str, curve: Curve, reader: ScaveReader) -> pd.DataFrame:
        """One run's points."""
        name = digest_of([curve.model_dump_json(), file_digest(Path(curves.__file__))])
        path = self._runs / key / _READ / f"{name}.json"
        if not path.exists() or (points := self._unseal(path)) is None:
            points = curves.compute_curve(reader.read_vectors(self._runs / key / VECTORS), curve).to_dict("list")
            _remove(path)
            _seal(path, points)
        return pd.DataFrame(points)

    def files(self, key: str) -> Iterator[Path]:
        """All that a run wrote: its results, and an event log or a capture if it was asked for one."""
        return _written(self._runs / key)

    def keep_only(self, keys: Container[str]) -> int:
        """Drops all other runs, and returns how many those were."""
        unused = [path for path in self._runs.iterdir() if path.name not in keys]
        for path in unused:
            path.rename(self.scratch / path.name)  # so that an interruption leaves no half of a run
        return len(unused)

    def _unseal(self, path: Path) -> Any:  # noqa: ANN401
        """None if it is not what `_seal` wrote."""
        try:
            sealed = json.loads(path.read_bytes())
            if sealed["digest"] == digest_of([json.dumps(sealed["content"])]):
                return sealed["content"]
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            pass
        self.damaged.append(path)
        return None


def _seal(path: Path, content: object) -> None:
    path.write_text(json.dumps({"digest": digest_of([json.dumps(content)]), "content": content}), encoding="utf-8")


def _written(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != _READ]
        yield from (Path(parent, name) for name in names)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def open_cache(results: Path, say: Callable[[str], None], name: str = ".cache") -> Iterator[RunCache]:
    """Waits until no other runner works on these results. The system frees the lock of one that was killed."""
    folder = results / name
    if results.exists() and not results.is_dir():
        raise UserError(f"Cannot store results in {results}: it is a file.")
    if (results / "raw").exists() and not (results / "manifest.json").exists() and not (results / ".cache").exists():
        raise UserError(f"Cannot store results in {results}: it has a folder `raw` that tunnelsim did not write.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / "lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            say(f"Waiting for another runner that works in {results}")
            lock.acquire()
    except OSError as error:
        raise UserError(f"Cannot store results in {error.filename or results}: {error.strerror}.") from error
    try:
        yield RunCache(folder)
    finally:
        shutil.rmtree(folder / "scratch", ignore_errors=True)
        lock.release()
