"""What the guest is told to do, and the record that it hands back. Times are in seconds from the run's start."""

from __future__ import annotations

import socket
import struct
from dataclasses import dataclass, field
from typing import Literal

End = Literal["client", "server"]
ENDS: tuple[End, End] = ("server", "client")

Milestone = Literal["start", "tunnels", "transfer"]
"""What a step waits for: the start of the run, the innermost tunnel, or the opening of the transfer's connection."""

ORDERS, RECORD, LOG = "orders.pickle", "record.json", "guest.log"
"""The files in a run's folder."""

KIT = "/run/kit"
"""Where the guest finds the keys and the shim."""


PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

DUE_TIME = struct.Struct("d")
"""The start of a message."""


def peer_of(end: End) -> End:
    """The other end."""
    return "server" if end == "client" else "client"


@dataclass(frozen=True)
class Subnet:
    """The link's, which is layer 0, or that inside a layer. Its addresses are those of the model."""

    layer: int
    ip_version: int = 4

    def address_of(self, end: End) -> str:
        """With IPv6 it is the twin of the IPv4 address."""
        host = 1 if end == "server" else 2
        return f"10.{self.layer}.1.{host}" if self.ip_version == 4 else f"fd00:a:{self.layer:x}:1::{host}"

    def with_prefix(self, end: End) -> str:
        """As `ip address add` takes it."""
        return f"{self.address_of(end)}/{24 if self.ip_version == 4 else 64}"

    def with_port(self, end: End, port: int) -> str:
        """As in a URL."""
        return f"{self.address_of(end)}:{port}" if self.ip_version == 4 else f"[{self.address_of(end)}]:{port}"

    @property
    def family(self) -> socket.AddressFamily:
        """Of a socket in it."""
        return socket.AF_INET if self.ip_version == 4 else socket.AF_INET6

    @property
    def header_bytes(self) -> int:
        """Those of IP."""
        return 20 if self.ip_version == 4 else 40


def link_device(end: End) -> str:
    """A device is named for the side of its host that it is on, with the client at the left."""
    return "right" if end == "client" else "left"


@dataclass(frozen=True)
class Direction:
    """One direction of the link. `qdisc` is its queue, as `tc` takes it.

    Loss begins at `after`, and the outage counts from there.
    """

    rate_bps: float
    qdisc: str
    delay_s: float
    is_shaped: bool
    loss: float
    outage_start_s: float
    outage_s: float
    after: Milestone


@dataclass(frozen=True)
class Link:
    """`leaving` has the direction in which each end sends, and `access_mtus` the MTU of its cable to a router."""

    leaving: dict[End, Direction]
    mtu: int
    access_mtus: dict[End, int] | None


@dataclass(frozen=True)
class LayerEnd:
    """`ip` are lines for `ip -batch`. If there is a `command`, the end is up once that has opened `device`.

    With `greetings`, the command only sets the device up, and the end is up once that has received so many packets.
    With `awaited_port`, a client must also have connected to that port of TCP. `shaper` has a rate and a queue for the
    device.
    """

    ip: list[str]
    device: str
    command: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    shaper: tuple[float, str] | None = None
    greetings: int = 0
    awaited_port: int | None = None


@dataclass(frozen=True)
class Layer:
    """`tcp_port` is the server's, if TCP carries the layer."""

    ends: dict[End, LayerEnd]
    tcp_port: int | None


@dataclass(frozen=True)
class Socket:
    """One end of the transfer. None leaves the kernel's default."""

    controller: str | None
    nagle: bool | None


@dataclass(frozen=True)
class Transfer:
    """It goes through `subnet`. Timing every read costs CPU time, so it is done only to find the longest stall.

    With an `interval_s`, each write is a message that may be lost. At 0 the sender writes as fast as it can.
    """

    sender: End
    subnet: Subnet
    protocol: Literal["tcp", "sctp", "dccp"]
    sockets: dict[End, Socket]
    after: Milestone
    start_s: float
    size: int | None
    duration_s: float | None
    write_size: int
    window_s: float | None
    times_reads: bool
    interval_s: float | None = None


@dataclass(frozen=True)
class Ping:
    """`size` is that of the ICMP payload."""

    sender: End
    subnet: Subnet
    after: Milestone
    start_s: float
    duration_s: float | None
    interval_s: float
    size: int


@dataclass(frozen=True)
class Experiment:
    """One run. Subnets and layers are outermost first. Without `is_required`, a load that is cut short is a result."""

    link: Link
    subnets: list[Subnet]
    sysctls: dict[End, dict[str, str]]
    layers: list[Layer]
    transfer: Transfer | None
    ping: Ping | None
    time_limit_s: float | None
    is_required: bool
    seed_set: str


@dataclass
class TransferRecord:
    """`wire_bytes` is what each end put on the link from the sender's connect to the last read."""

    started_at: float | None = None
    opened_at: float | None = None
    accepted_at: float | None = None
    last_read_at: float | None = None
    failed_at: float | None = None
    is_complete: bool = False
    bytes_read: int = 0
    bytes_in_window: int | None = None
    longest_gap_s: float = 0
    summed_delay_s: float = 0
    retransmissions: int | None = None
    wire_bytes: dict[End, int] = field(default_factory=dict)


@dataclass
class LayerRecord:
    """Each value is there for the ends that have it."""

    retransmissions: dict[End, int] = field(default_factory=dict)
    drops: dict[End, int] = field(default_factory=dict)
    failed_at: dict[End, float] = field(default_factory=dict)


@dataclass
class Record:
    """`pings` has the time of each answered request and its round trip. `error` says why the run is no result."""

    tunnels_up_at: float | None = None
    ended_at: float = 0
    transfer: TransferRecord = field(default_factory=TransferRecord)
    layers: list[LayerRecord] = field(default_factory=list)
    pings: list[tuple[float, float]] = field(default_factory=list)
    error: str | None = None
