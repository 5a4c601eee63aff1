"""Starts the programs of the layers, and watches their devices and connections."""

from __future__ import annotations

import fcntl
import os
import select
import socket
import struct
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from tunnelsim.measure.guest import tcp_info
from tunnelsim.measure.guest.experiment import ENDS, End, Experiment, LayerEnd, LayerRecord, Record
from tunnelsim.measure.guest.system import GuestError, Host, checked, libc
from tunnelsim.measure.guest.timeline import Timeline

_PATIENCE_S = 600
_POLL_INTERVAL_S = 0.001  # for what no event tells of
_SIOCGIFFLAGS, _IFF_RUNNING = 0x8913, 0x40
_RTMGRP_LINK = 1
_SYS_PIDFD_GETFD = 438


class Tunnels:
    """The servers start at once. The clients start with the run, each when the layer below it is up."""

    def __init__(self, experiment: Experiment, hosts: dict[str, Host], timeline: Timeline, record: Record) -> None:
        self._experiment, self._hosts, self._timeline, self._record = experiment, hosts, timeline, record
        self._programs: dict[tuple[int, End], subprocess.Popen[bytes]] = {}
        self._connections: dict[tuple[int, End], socket.socket] = {}
        self._news = [hosts[end].open(socket.AF_NETLINK, socket.SOCK_RAW) for end in ENDS]
        for channel in self._news:
            channel.bind((0, _RTMGRP_LINK))
        record.layers = [LayerRecord() for _ in experiment.layers]
        self._with_programs = [index for index, layer in enumerate(experiment.layers) if layer.ends["client"].command]
        for index in self._with_programs:
            self._start(index, "server")
        timeline.at("start", partial(timeline.start, self._connect, is_awaited=True))

    def conclude(self) -> None:
        """Reads the counters."""
        for (index, end), connection in self._connections.items():
            self._record.layers[index].retransmissions[end] = tcp_info.retransmissions(connection)
        for index, end in self._programs:
            device = self._experiment.layers[index].ends[end].device
            self._record.layers[index].drops[end] = self._hosts[end].sent(device)[1]

    def _start(self, index: int, end: End) -> None:
        settings = self._experiment.layers[index].ends[end]
        print(f"{end}: {' '.join(settings.command)}", flush=True)
        self._hosts[end].enter()
        self._programs[index, end] = subprocess.Popen(settings.command, env=os.environ | settings.environment)

    def _connect(self) -> None:
        for index in self._with_programs:
            self._start(index, "client")
            if failure := self._await(index):
                if self._experiment.is_required:
                    raise GuestError(f"layer {index + 1} never came up: {failure}")
                return
            if port := self._experiment.layers[index].tcp_port:
                for end, connection in _connections_to(port):
                    self._connections[index, end] = connection
                    self._timeline.start(partial(self._watch, index, end))
        self._record.tunnels_up_at = self._timeline.now() if self._with_programs else 0
        self._timeline.reach("tunnels")

    def _await(self, index: int) -> str | None:
        """Returns why the layer is not up."""
        deadline = self._timeline.now() + _PATIENCE_S
        ends = self._experiment.layers[index].ends
        interval_s = _POLL_INTERVAL_S if ends["server"].greetings or ends["server"].awaited_port else 1
        while not all(_is_up(self._hosts[end], ends[end]) for end in ENDS):
            for end in ENDS:
                if (status := self._programs[index, end].poll()) is not None and (status or not ends[end].greetings):
                    return f"its {end} ended with status {status}"
            if self._timeline.now() > deadline:
                return f"it took over {_PATIENCE_S} s"
            for channel in select.select(self._news, [], [], interval_s)[0]:
                channel.recv(1 << 16)
        return None

    def _watch(self, index: int, end: End) -> None:
        errors = select.poll()
        errors.register(self._connections[index, end], 0)
        errors.poll()
        self._record.layers[index].failed_at[end] = self._timeline.now()


def _is_up(host: Host, end: LayerEnd) -> bool:
    if end.greetings:
        return host.packets_received(end.device) >= end.greetings
    if end.awaited_port and not host.has_connection_on(end.awaited_port):
        return False
    answer = fcntl.ioctl(host.control, _SIOCGIFFLAGS, struct.pack("16s24x", end.device.encode()))
    return bool(struct.unpack_from("16xH", answer)[0] & _IFF_RUNNING)


def _connections_to(port: int) -> Iterator[tuple[End, socket.socket]]:
    """Copies of the programs' own sockets, which still have their counters when a program has ended."""
    for link in Path("/proc").glob("[0-9]*/fd/*"):
        with suppress(OSError):  # it has been closed meanwhile, or has no peer
            if link.parts[2] != "1" and link.readlink().name.startswith("socket:"):
                process = os.pidfd_open(int(link.parts[2]))
                number = checked(libc.syscall(_SYS_PIDFD_GETFD, process, int(link.name), 0), "pidfd_getfd")
                os.close(process)
                copy = socket.socket(fileno=number)
                if copy.proto == socket.IPPROTO_TCP and port in (copy.getpeername()[1], copy.getsockname()[1]):
                    yield "server" if copy.getsockname()[1] == port else "client", copy
