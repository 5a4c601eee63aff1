"""Runs one process, here or on a cluster's worker, and says how it ended."""

from __future__ import annotations

import os
import signal
import socket
import time
import uuid
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Protocol

from tunnelsim.common.errors import UserError
from tunnelsim.simulator.fork_server import ForkServer
from tunnelsim.simulator.guarded import Running, guarded
from tunnelsim.simulator.opp_run import LOG

_SIGNALS_FROM_OUTSIDE = {signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM}


class Ending(Enum):
    """An INTERRUPTED run might succeed if tried again. After a FATAL one, none would."""

    DONE = auto()
    FAILED = auto()
    INTERRUPTED = auto()
    FATAL = auto()


@dataclass(frozen=True)
class Outcome:
    """`folder` has the run's files, if it started."""

    key: str
    ending: Ending
    error: str = ""
    folder: Path | None = None


class Task(Protocol):
    """What a job runs: the simulator, or a guest kernel."""

    @property
    def folders(self) -> list[Path]:
        """Those that the machine which runs it must see."""

    def launch(self, folder: Path) -> AbstractContextManager[tuple[list[str], Path]]:
        """The command that writes its files to `folder`, and where it starts. The block lasts as long as it runs."""

    def judge(self, folder: Path, status: int, output: str) -> tuple[Ending, str]:
        """For a command that has ended by itself. `output` is the end of its log."""


@dataclass(frozen=True)
class Job:
    """`required` has the size of each file that the run needs. Its own files go to a new folder in `scratch`.

    A simulation has a `family`, as for `ForkServer.run`.
    """

    key: str
    task: Task
    scratch: Path
    required: dict[Path, int]
    timeout_s: float | None = None
    family: Hashable = None


def run_job(job: Job, is_abandoned: Callable[[], bool], server: ForkServer | None = None) -> Outcome:
    """Asks `is_abandoned` several times a second. A `server` spares a simulation the loading of the model."""
    if problem := _unreachable(job):
        return Outcome(job.key, Ending.FATAL, problem)
    folder = job.scratch / f"{job.key}-{uuid.uuid4().hex}"
    try:
        folder.mkdir()
        ending, error = _supervise(job, folder, is_abandoned, server)
        _require_space(folder)
        if ending is Ending.DONE:
            _settle(folder)
    except OSError as failure:
        return Outcome(job.key, Ending.FATAL, f"Cannot store a run in {job.scratch}: {failure.strerror}.")
    except UserError as failure:
        return Outcome(job.key, Ending.FATAL, f"{socket.gethostname()}: {failure}")
    return Outcome(job.key, ending, error, folder)


def attempts_at(job: Job) -> int:
    """How often it was started in this sweep. An attempt that was cut off leaves its folder."""
    return sum(1 for _ in job.scratch.glob(f"{job.key}-*"))


def _unreachable(job: Job) -> str | None:
    advice = (
        "Workers need the simulator, the study, the results and tunnelsim's cache on a shared file system, "
        "at the same paths."
    )
    for path in (*job.task.folders, job.scratch, *job.required):
        if not os.access(path, os.R_OK):
            return f"{socket.gethostname()} cannot see {path}. {advice}"
        if path in job.required and path.stat().st_size != job.required[path]:
            return f"{socket.gethostname()} has another {path}, or it changed during the sweep. {advice}"
    return None


@contextmanager
def _started(job: Job, folder: Path, server: ForkServer | None) -> Iterator[Running]:
    with job.task.launch(folder) as (command, cwd):
        if server and job.family is not None:
            with server.run(job.family, command, cwd, folder / LOG) as process:
                yield process
        else:
            with (folder / LOG).open("wb") as log, guarded(command, cwd, log) as process:
                yield process


def _supervise(
    job: Job, folder: Path, is_abandoned: Callable[[], bool], server: ForkServer | None
) -> tuple[Ending, str]:
    started = time.monotonic()
    with _started(job, folder, server) as process:
        while (status := process.wait(0.2)) is None:
            if is_abandoned():
                return Ending.INTERRUPTED, "stopped"
            if job.timeout_s is not None and time.monotonic() - started > job.timeout_s:
                return Ending.FAILED, f"passed its time limit of {job.timeout_s:g} s"
    number = -status if status < 0 else status - 128
    if number in set(signal.Signals):
        ending = Ending.INTERRUPTED if number in _SIGNALS_FROM_OUTSIDE else Ending.FAILED
        return ending, f"killed by {signal.Signals(number).name}"
    return job.task.judge(folder, status, end_of(folder / LOG, 100_000).decode(errors="replace"))


def _require_space(folder: Path) -> None:
    """OMNeT++ does not notice every failed write. A full disk or quota refuses this one too."""
    probe = folder / "space"
    probe.write_bytes(os.urandom(1 << 16))
    probe.unlink()


def _settle(folder: Path) -> None:
    (folder / LOG).unlink()
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            os.fsync(file.fileno())


def end_of(path: Path, length: int) -> bytes:
    """At most so many of a file's last bytes."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - length))
        return file.read()
