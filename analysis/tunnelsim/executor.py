"""Runs simulations in parallel on this machine, one process each."""

from __future__ import annotations

import signal
import subprocess
import threading
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from tunnelsim.plan import Run, error_text


@dataclass(frozen=True)
class Outcome:
    """`error` is None if the run wrote its results."""

    run: Run
    error: str | None

    @property
    def is_bad_setting(self) -> bool:
        """Whether it failed before its first event, as every run like it will."""
        return self.error is not None and " at t=" not in self.error and not self.error.startswith("killed")


def execute(runs: list[Run], jobs: int, folder: Path, cwd: Path) -> Generator[Outcome, None, None]:
    """Yields each run as it ends, with its files in `folder`. Closing the generator ends the processes."""
    launcher = _Launcher(folder, cwd)
    with ThreadPoolExecutor(jobs) as pool:
        try:
            for future in as_completed([pool.submit(launcher.run, run) for run in runs]):
                yield future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            launcher.stop()


class _Launcher:
    def __init__(self, folder: Path, cwd: Path) -> None:
        self._folder = folder
        self._cwd = cwd
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._stopped = False

    def run(self, run: Run) -> Outcome:
        stem = self._folder / run.file_stem
        log = Path(f"{stem}.log")
        command = [*run.command, f'--output-scalar-file="{stem}.sca"', f'--output-vector-file="{stem}.vec"']
        with self._lock, log.open("wb") as output:
            if self._stopped:
                return Outcome(run, "killed before it began")
            process = subprocess.Popen(
                command, cwd=self._cwd, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT
            )
            self._running.add(process)
        status = process.wait()
        with self._lock:
            self._running.discard(process)
        if status < 0:
            return Outcome(run, f"killed by {signal.Signals(-status).name}")
        if status > 0:
            return Outcome(run, error_text(log.read_text(errors="replace")))
        log.unlink()
        return Outcome(run, None)

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for process in self._running:
                process.kill()
