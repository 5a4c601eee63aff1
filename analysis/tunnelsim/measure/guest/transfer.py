"""The bulk transfer: what the model's BulkSender and BulkReceiver do, on real sockets."""

from __future__ import annotations

import socket
import threading
import time
from contextlib import suppress
from functools import partial

from tunnelsim.measure.guest import tcp_info
from tunnelsim.measure.guest.experiment import End, Transfer, TransferRecord, peer_of
from tunnelsim.measure.guest.network import Network
from tunnelsim.measure.guest.timeline import Timeline

_PORT = 5201
_PROTOCOLS = {"tcp": socket.IPPROTO_TCP, "sctp": socket.IPPROTO_SCTP}
_NODELAY = {"tcp": socket.TCP_NODELAY, "sctp": 3}
_LONGEST_READ = 1 << 18


class BulkTransfer:
    """It is over when the receiver has read to the end, or the sender has given up."""

    def __init__(self, settings: Transfer, network: Network, timeline: Timeline, record: TransferRecord) -> None:
        self._settings, self._network, self._timeline, self._record = settings, network, timeline, record
        self._is_tcp = settings.protocol == "tcp"
        self._listener = self._socket(peer_of(settings.sender), _PORT)
        self._listener.listen()
        self._sender = self._socket(settings.sender, 0)
        self._receiver: socket.socket | None = None
        self._wire_bytes_before: dict[End, int] = {}
        self._is_stopped = False
        self._over = threading.Event()
        timeline.at(settings.after, partial(timeline.start, self._run, is_awaited=True))

    def conclude(self) -> None:
        """Reads the counters."""
        if self._is_tcp:
            self._record.retransmissions = tcp_info.retransmissions(self._sender)
        if self._wire_bytes_before and not self._record.is_complete:
            self._record.bytes_read = self._arrived()
            self._count_wire_bytes()

    def _socket(self, end: End, port: int) -> socket.socket:
        protocol, options = self._settings.protocol, self._settings.sockets[end]
        made = self._network.hosts[end].open(self._settings.subnet.family, socket.SOCK_STREAM, _PROTOCOLS[protocol])
        if options.controller:
            made.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, options.controller.encode())
        if options.nagle is not None:
            made.setsockopt(_PROTOCOLS[protocol], _NODELAY[protocol], not options.nagle)
        # Unbound, SCTP would offer every address of its host, and fail over to a path around the tunnels.
        made.bind((self._settings.subnet.address_of(end), port))
        return made

    def _run(self) -> None:
        time.sleep(self._settings.start_s)
        self._wire_bytes_before = self._network.wire_bytes()
        self._timeline.start(self._receive)
        self._timeline.start(self._send)
        self._over.wait()

    def _send(self) -> None:
        self._record.started_at = self._timeline.now()
        try:
            self._sender.connect(self._listener.getsockname())
            self._record.opened_at = self._timeline.now()
            if self._settings.duration_s is not None:
                self._timeline.start(partial(self._stop_at, self._record.opened_at + self._settings.duration_s))
            self._timeline.reach("transfer")
            self._write()
            self._finish_sending()
        except OSError:
            self._record.failed_at = self._timeline.now()
            self._over.set()

    def _write(self) -> None:
        block, size, written = memoryview(bytes(self._settings.write_size)), self._settings.size, 0
        try:
            while size is None or written < size:
                written += self._sender.send(block if size is None else block[: size - written])
        except OSError:
            if not self._is_stopped:
                raise
        self._stop_at(0)

    def _finish_sending(self) -> None:
        self._sender.recv(1)  # nothing comes, but it fails if the connection does

    def _stop_at(self, moment: float) -> None:
        """A write that is waiting then fails."""
        self._timeline.sleep_until(moment)
        if not self._is_stopped:
            self._is_stopped = True
            with suppress(OSError):  # the connection has failed before
                self._sender.shutdown(socket.SHUT_WR)

    def _receive(self) -> None:
        self._receiver = self._listener.accept()[0]
        self._record.accepted_at = self._timeline.now()
        if self._settings.window_s is not None:
            self._timeline.start(partial(self._close_window_at, self._record.accepted_at + self._settings.window_s))
        with suppress(OSError):  # the sender learns of it too
            self._record.is_complete = self._read(self._receiver)
            self._over.set()

    def _read(self, connection: socket.socket) -> bool:
        """Returns whether the transfer is complete."""
        record, size = self._record, self._settings.size
        # TCP can discard the data. With MSG_WAITALL it still takes each segment at once, but stays in the kernel.
        flags = socket.MSG_TRUNC | (0 if self._settings.times_reads else socket.MSG_WAITALL) if self._is_tcp else 0
        buffer = bytearray(_LONGEST_READ)
        while count := connection.recv_into(buffer, min(len(buffer), size - record.bytes_read) if size else 0, flags):
            self._note_read(count)
            if record.bytes_read == size:
                break
        self._count_wire_bytes()
        return record.bytes_read >= (size or 1)

    def _note_read(self, count: int) -> float:
        """Returns the time."""
        record, now = self._record, self._timeline.now()
        record.longest_gap_s = max(record.longest_gap_s, now - (record.last_read_at or now))
        record.last_read_at = now
        record.bytes_read += count
        return now

    def _close_window_at(self, moment: float) -> None:
        self._timeline.sleep_until(moment)
        self._record.bytes_in_window = self._arrived()

    def _arrived(self) -> int:
        is_reading = self._is_tcp and not self._record.is_complete
        return tcp_info.bytes_received(self._receiver) if self._receiver and is_reading else self._record.bytes_read

    def _count_wire_bytes(self) -> None:
        sent = self._network.wire_bytes()
        self._record.wire_bytes = {end: sent[end] - before for end, before in self._wire_bytes_before.items()}
