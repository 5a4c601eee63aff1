"""Two fields of the kernel's `struct tcp_info`."""

from __future__ import annotations

import socket
import struct


def retransmissions(connection: socket.socket) -> int:
    """The segments that it has sent again."""
    return _field(connection, "=100xI")


def bytes_received(connection: socket.socket) -> int:
    """Those that have arrived in order."""
    return _field(connection, "=128xQ")


def _field(connection: socket.socket, layout: str) -> int:
    return int(struct.unpack_from(layout, connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 256))[0])
