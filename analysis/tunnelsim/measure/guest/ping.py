"""What the model's Pinger does. The `ping` of iputils spins on the clock, which is very slow in virtual time."""

from __future__ import annotations

import itertools
import socket
import struct
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from tunnelsim.measure.guest.experiment import Ping, Record, peer_of
from tunnelsim.measure.guest.system import Host
from tunnelsim.measure.guest.timeline import Timeline


@dataclass(frozen=True)
class _Icmp:
    protocol: int
    request: int
    reply: int
    header_offset: int  # a raw socket of IPv4 also reads the header of IP


_BY_IP_VERSION = {4: _Icmp(socket.IPPROTO_ICMP, 8, 0, 20), 6: _Icmp(socket.IPPROTO_ICMPV6, 128, 129, 0)}
_PATIENCE_S = 300
"""For the last reply, which may wait behind a layer's longest timeouts."""


class Pinger:
    """It is over when its last request is answered, since replies come in order."""

    def __init__(self, settings: Ping, host: Host, timeline: Timeline, record: Record) -> None:
        self._settings, self._timeline, self._record = settings, timeline, record
        self._icmp = _BY_IP_VERSION[settings.subnet.ip_version]
        self._socket = host.open(settings.subnet.family, socket.SOCK_RAW, self._icmp.protocol)
        self._sent_at: dict[int, float] = {}
        self._last: int | None = None
        self._is_answered = threading.Event()
        timeline.at(settings.after, partial(timeline.start, self._send, is_awaited=True))

    def _send(self) -> None:
        settings = self._settings
        begin = self._timeline.now() + settings.start_s
        address = settings.subnet.address_of(peer_of(settings.sender))
        self._timeline.start(self._receive)
        for count in itertools.count():
            self._timeline.sleep_until(begin + count * settings.interval_s)
            number = count & 0xFFFF
            if settings.duration_s is not None and round((count + 1) * settings.interval_s, 9) >= settings.duration_s:
                self._last = number
            self._sent_at[number] = self._timeline.now()
            with suppress(OSError):  # a full queue
                self._socket.sendto(
                    _request(self._icmp.request, number, settings.size), socket.MSG_DONTWAIT, (address, 0)
                )
            if self._last is not None:
                break
        self._is_answered.wait(_PATIENCE_S)

    def _receive(self) -> None:
        while True:
            kind, number = struct.unpack_from("!B5xH", self._socket.recv(28), self._icmp.header_offset)
            if kind == self._icmp.reply and number in self._sent_at:
                sent_at = self._sent_at.pop(number)
                self._record.pings.append((sent_at, self._timeline.now() - sent_at))
                if number == self._last:
                    self._is_answered.set()


def _request(kind: int, number: int, size: int) -> bytes:
    """For ICMPv6 the kernel replaces the checksum."""
    carry, total = divmod((kind << 8) + number, 0x10000)
    return struct.pack("!BxHHH", kind, ~(total + carry) & 0xFFFF, 0, number) + bytes(size)
