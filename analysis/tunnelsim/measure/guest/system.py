"""The guest's file systems, and its hosts, each of which is a network namespace."""

from __future__ import annotations

import ctypes
import fcntl
import os
import socket
import struct
import subprocess
from pathlib import Path

from tunnelsim.measure.guest.experiment import KIT

libc = ctypes.CDLL(None, use_errno=True)

RUN_FOLDER = Path("/run/folder")

_MS_RDONLY, _MS_BIND = 1, 4096
_CLONE_NEWNET = 0x40000000
_SIOCGIFMTU = 0x8921
_POWER_OFF = 0x4321FEDC
_ACCOUNTS = {
    "passwd": "root:*:0:0::/run:/bin/sh\nsshd:*:100:65534::/run/sshd:/bin/false\n",
    "shadow": "root:*:::::::\n",
}


class GuestError(Exception):
    """The run cannot go on. The message says why."""


def checked(result: int, action: str) -> int:
    """The result of a C function, unless it tells of an error."""
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{action}: {os.strerror(ctypes.get_errno())}")
    return result


def _mount(target: str | Path, kind: str, source: str | Path = "none", flags: int = 0, options: str = "") -> None:
    arguments = os.fsencode(source), os.fsencode(target), kind.encode(), flags, os.fsencode(options)
    checked(libc.mount(*arguments), f"mount {target}")


def mount_file_systems() -> None:
    """The root is the host's, read-only. The run's folder, in which the kernel was started, is all that is writable."""
    for kind, target in (("proc", "/proc"), ("devtmpfs", "/dev"), ("tmpfs", "/run")):
        _mount(target, kind)
    for folder in (RUN_FOLDER, Path(KIT), Path("/run/sshd")):
        folder.mkdir()
    _mount(RUN_FOLDER, "hostfs", options="/proc/self/cwd/.")
    for name, text in _ACCOUNTS.items():  # so that a server reads nothing about the host's users
        Path("/run", name).write_text(text)
        _mount(f"/etc/{name}", "", f"/run/{name}", _MS_BIND)


def mount_kit(folder: str) -> None:
    """`folder` is on the host."""
    _mount(KIT, "hostfs", flags=_MS_RDONLY, options=folder)


def power_off() -> None:
    """Ends the kernel, and with it every program."""
    os.sync()
    libc.reboot(_POWER_OFF)


def set_sysctl(name: str, value: object) -> None:
    """In the namespace that this thread is in."""
    Path("/proc/sys", *name.split(".")).write_text(str(value))


class Host:
    """A network namespace. A thread that makes a socket or starts a program in it stays there."""

    def __init__(self) -> None:
        checked(libc.unshare(_CLONE_NEWNET), "unshare")
        self._namespace = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
        self.path = f"/proc/1/fd/{self._namespace}"
        self.control = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        """For the ioctls of its devices."""

    def enter(self) -> None:
        """Moves this thread into it."""
        checked(libc.setns(self._namespace, _CLONE_NEWNET), "setns")

    def open(self, family: int, kind: int, protocol: int = 0) -> socket.socket:
        """A new socket."""
        self.enter()
        return socket.socket(family, kind, protocol)

    def batch(self, program: str, lines: list[str]) -> None:
        """Gives all lines to one `ip` or `tc`, because starting a program is slow in the guest."""
        self.enter()
        script = "".join(f"{line}\n" for line in lines)
        done = subprocess.run([program, "-batch", "-"], input=script, text=True, stderr=subprocess.PIPE)
        if done.returncode != 0:
            print(script, flush=True)
            raise GuestError(f"`{program}` refused its settings: {' '.join(done.stderr.split())}")

    def mtu(self, device: str) -> int:
        """That of one of its devices."""
        answer = fcntl.ioctl(self.control, _SIOCGIFMTU, struct.pack("16s24x", device.encode()))
        return int(struct.unpack_from("16xi", answer)[0])

    def sent(self, device: str) -> tuple[int, int]:
        """The bytes that a device has sent, and the packets that it has dropped instead."""
        row = self._counters(device)
        return int(row[9]), int(row[12])

    def packets_received(self, device: str) -> int:
        """By one of its devices."""
        return int(self._counters(device)[2])

    def _counters(self, device: str) -> list[str]:
        self.enter()
        rows = (line.replace(":", " ").split() for line in Path("/proc/thread-self/net/dev").read_text().splitlines())
        return next(row for row in rows if row[0] == device)

    def has_connection_on(self, port: int) -> bool:
        """Whether TCP has an established one on this port of its own."""
        self.enter()
        tables = (Path("/proc/thread-self/net", name).read_text() for name in ("tcp", "tcp6"))
        rows = map(str.split, "".join(tables).splitlines())
        return any(row[1].endswith(f":{port:04X}") and row[3] == "01" for row in rows)
