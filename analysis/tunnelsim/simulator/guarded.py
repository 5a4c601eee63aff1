"""Starts a process so that neither it nor its children can outlive the process that started it."""

from __future__ import annotations

import os
import select
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Protocol

_GUARD = """
exec 3<&0
(read -r _ <&3; kill -KILL 0) >/dev/null &
guard=$!
"$@" </dev/null 3<&- >&2
status=$?
kill $guard; wait $guard 2>/dev/null
exit $status
"""
"""Ends the process when standard input closes, which it does even if the parent gets SIGKILL."""


class Running(Protocol):
    """A process that has been started."""

    def wait(self, seconds: float | None = None) -> int | None:
        """Its exit status, or None if it still runs after that time. Signal N gives -N or 128 + N."""


class _Guarded:
    def __init__(self, guard: subprocess.Popen[bytes]) -> None:
        self._guard = guard

    def wait(self, seconds: float | None = None) -> int | None:
        assert self._guard.stdout is not None
        if self._guard.returncode is None and is_readable(self._guard.stdout.fileno(), seconds):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._guard.pid, signal.SIGKILL)  # the children of a process that was killed
            self._guard.wait()
        return self._guard.returncode


@contextmanager
def guarded(command: list[str], cwd: Path, log: IO[bytes], shared_fds: Sequence[int] = ()) -> Iterator[Running]:
    """Leaving the block ends the process."""
    pipe = subprocess.PIPE
    # In a session of its own, Ctrl-C reaches only the runner.
    with subprocess.Popen(
        ["/bin/sh", "-c", _GUARD, "sh", *command],
        cwd=cwd,
        stdin=pipe,
        stdout=pipe,
        stderr=log,
        pass_fds=shared_fds,
        start_new_session=True,
    ) as guard:
        yield _Guarded(guard)


def is_readable(fd: int, seconds: float | None) -> bool:
    """Whether data or the end of the stream comes within that time."""
    watch = select.poll()
    watch.register(fd, select.POLLIN)
    return bool(watch.poll(None if seconds is None else seconds * 1000))
