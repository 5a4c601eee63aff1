"""Starts runs as copies of an opp_run that has loaded the libraries and NED files already.

The other end is src/tunnelsim/batch/ForkServer.cc.
"""

from __future__ import annotations

import os
import shutil
import socket
import tempfile
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from tunnelsim.simulator.guarded import Running, guarded, is_readable

_LOADED_PACKAGES = ["-x", "inet;tunnelsim"]
"""They are loaded already. Excluding them spares each run the search through their folders."""


class ForkServer:
    """For one run at a time. Its process starts with the first run, and lasts until `close`."""

    def __init__(self) -> None:
        self._stack = ExitStack()
        self._server: _Server | None = None
        self._family: Hashable = None

    def close(self) -> None:
        """Ends the process, and the run if there is one."""
        self._server = None
        self._stack.close()

    @contextmanager
    def run(self, family: Hashable, command: list[str], cwd: Path, log: Path) -> Iterator[Running]:
        """Commands of one `family` must load the same libraries and NED files. Leaving the block ends the run."""
        if self._server is None or self._family != (family, cwd) or self._server.process.wait(0) is not None:
            self.close()
            self._server, self._family = _Server(command, cwd, self._stack), (family, cwd)
        log.touch()
        fork = _Fork(self._server, command, log)
        try:
            yield fork
        finally:
            if fork.status is None:
                self.close()


class _Server:
    def __init__(self, command: list[str], cwd: Path, stack: ExitStack) -> None:
        self.output: IO[bytes] = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self.socket, theirs = socket.socketpair()
        stack.enter_context(self.socket)
        with theirs:
            waiting = [*command, f"--fork-server-socket={theirs.fileno()}"]
            self.process = stack.enter_context(guarded(waiting, cwd, self.output, [theirs.fileno()]))


class _Fork:
    def __init__(self, server: _Server, command: list[str], log: Path) -> None:
        self._server, self._log = server, log
        self.status: int | None = None
        # What comes before the first library only starts the program.
        words = [str(log.absolute()), *command[command.index("-l") :], *_LOADED_PACKAGES, ""]
        with suppress(ConnectionError):  # `wait` finds out why
            server.socket.sendall(b"".join(os.fsencode(word) + b"\0" for word in words))

    def wait(self, seconds: float | None = None) -> int | None:
        if self.status is None and is_readable(self._server.socket.fileno(), seconds):
            answer = b""
            with suppress(ConnectionError):
                answer = self._server.socket.recv(1)
            self.status = answer[0] if answer else self._share_the_servers_end()
        return self.status

    def _share_the_servers_end(self) -> int | None:
        """A mistake in a NED file, say, ends the server, with the message that the run would have given."""
        status = self._server.process.wait()
        self._server.output.seek(0)
        with self._log.open("ab") as log:
            shutil.copyfileobj(self._server.output, log)
        return status
