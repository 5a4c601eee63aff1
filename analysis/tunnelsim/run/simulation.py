"""The task of running one simulation."""

from __future__ import annotations

import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tunnelsim.run.job import Ending, end_of
from tunnelsim.simulator.opp_run import SCALARS, VECTORS, error_text, output_options
from tunnelsim.study.ini.inifile import IniFile
from tunnelsim.study.ini.snapshot import snapshot_of

_CMDENV_INTERRUPTED = 2


@dataclass(frozen=True)
class Simulation:
    """`settings` are an ini file and its configuration, which are added to the command."""

    command: list[str]
    cwd: Path
    settings: tuple[IniFile, str] | None = None

    @property
    def folders(self) -> list[Path]:
        """As `Task.folders`."""
        return [self.cwd]

    @contextmanager
    def launch(self, folder: Path) -> Iterator[tuple[list[str], Path]]:
        """As `Task.launch`."""
        snapshot = snapshot_of(*self.settings) if self.settings else None
        yield [*self.command, *(snapshot.options if snapshot else []), *output_options(folder)], self.cwd

    def judge(self, folder: Path, status: int, output: str) -> tuple[Ending, str]:
        """As `Task.judge`."""
        if status == 0 and (limit := re.search(r"<!> ((?:CPU time|Realtime) limit .*)", output)):
            return Ending.FAILED, limit[1]  # how far it came depends on the machine
        if status == 0:
            damage = _damage(folder)
            return Ending.FAILED if damage else Ending.DONE, damage
        if status == _CMDENV_INTERRUPTED:
            return Ending.INTERRUPTED, "ended by SIGINT or SIGTERM"
        if status in {126, 127}:
            return Ending.FATAL, f"{socket.gethostname()} cannot start the simulator: {error_text(output)}"
        error = error_text(output) or f"exit status {status}"
        return Ending.FAILED, snapshot_of(*self.settings).explain(error) if self.settings else error


def _damage(folder: Path) -> str:
    if not (folder / SCALARS).exists():
        return "it recorded no scalars"
    for path in filter(Path.exists, (folder / SCALARS, folder / VECTORS)):
        with path.open("rb") as file:
            # A text file of results ends with an empty line.
            if file.read(6) != b"SQLite" and end_of(path, 2) != b"\n\n":
                return f"its {path.suffix} file is cut short"
    return ""
