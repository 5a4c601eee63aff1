"""What the model's MessageSender and MessageReceiver do, on real sockets of DCCP."""

from __future__ import annotations

import fcntl
import socket
import struct
import termios
import time

from tunnelsim.measure.guest.experiment import DUE_TIME, End
from tunnelsim.measure.guest.system import GuestError
from tunnelsim.measure.guest.transfer import BulkTransfer

_SOCK_DCCP, _IPPROTO_DCCP, _SOL_DCCP = 6, 33, 269
_LONGEST_MESSAGE, _QUEUE_LENGTH = 5, 17
_DRAINING_S = 0.05


class MessageTransfer(BulkTransfer):
    """It is over when the receiver has read the sender's Close."""

    def _socket(self, end: End, port: int) -> socket.socket:
        made = self._network.hosts[end].open(self._settings.subnet.family, _SOCK_DCCP, _IPPROTO_DCCP)
        # A full queue refuses a write and never says when it has room. Without its limit, the send buffer blocks.
        made.setsockopt(_SOL_DCCP, _QUEUE_LENGTH, 0)
        made.bind((self._settings.subnet.address_of(end), port))
        return made

    def _write(self) -> None:
        size, interval = self._settings.write_size, self._settings.interval_s or 0
        if size > (longest := self._sender.getsockopt(_SOL_DCCP, _LONGEST_MESSAGE)):
            raise GuestError(f"a message of {size} bytes does not fit a DCCP packet, which holds {longest}")
        message, began = bytearray(size), self._timeline.now()
        for number in range((self._settings.size or 0) // size):
            if interval:
                DUE_TIME.pack_into(message, 0, due := began + number * interval)
                self._timeline.sleep_until(due)
            self._sender.send(message)

    def _finish_sending(self) -> None:
        """Closing would drop the messages that wait for the window."""
        while struct.unpack("i", fcntl.ioctl(self._sender, termios.TIOCOUTQ, bytes(4)))[0]:
            time.sleep(_DRAINING_S)
        self._sender.close()

    def _read(self, connection: socket.socket) -> bool:
        record, message = self._record, bytearray(self._settings.write_size)
        while count := connection.recv_into(message):
            now = self._note_read(count)
            if self._settings.interval_s:
                record.summed_delay_s += now - DUE_TIME.unpack_from(message)[0]
        self._count_wire_bytes()
        return True
