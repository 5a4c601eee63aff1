"""What the real programs have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from tunnelsim.measure.guest.experiment import KIT, End, LayerEnd, Subnet, link_device
from tunnelsim.measure.packages import Tool
from tunnelsim.measure.queues import qdisc_of
from tunnelsim.measure.settings import Settings
from tunnelsim.measure.sockets import controller_of


@dataclass(frozen=True)
class Place:
    """One end of one layer. `below` has this end of the layers that carry it, outermost first."""

    host: Settings
    end: End
    below: list[LayerEnd]
    mtu_below: int
    subnets: list[Subnet]

    @property
    def layer(self) -> int:
        """1 is the outermost."""
        return len(self.below) + 1

    @property
    def tunnel(self) -> Settings:
        """The model's Tunnel."""
        return self.host / f"tunnel[{self.layer - 1}]"

    @property
    def is_over_tcp(self) -> bool:
        """Whether TCP carries it."""
        return self.tunnel.type_of("carrier") == "TcpCarrier"

    @property
    def outside(self) -> Subnet:
        """The subnet in which the client connects to the server."""
        return self.subnets[self.layer - 1]

    @property
    def inside(self) -> Subnet:
        """The subnet that the layer makes."""
        return self.subnets[self.layer]

    @property
    def server(self) -> str:
        """The address and the port that the client connects to."""
        return self.outside.with_port("server", self.port)

    @property
    def port(self) -> int:
        """The server's."""
        return 4040 + self.layer

    @property
    def device(self) -> str:
        """The name of its TUN device, if it has one."""
        return f"tun{self.layer}"

    @property
    def device_below(self) -> str:
        """The device through which its packets leave."""
        return self.below[-1].device if self.below else link_device(self.end)

    @property
    def shaper(self) -> tuple[float, str] | None:
        """The rate and the queue on its device, if it has them."""
        device = self.host / f"tun[{self.layer - 1}]"
        rate_bps = device.limit("shapedRate")
        return (rate_bps, qdisc_of(device)) if rate_bps else None


class Program(ABC):
    """Stands in for one of the model's kinds of layer. A setting that the ini file leaves alone keeps its default."""

    tools: tuple[Tool, ...] = ()
    """What must be installed."""

    @abstractmethod
    def end_at(self, place: Place) -> LayerEnd:
        """Raises Refusal."""

    def mtu(self, place: Place) -> int:
        """The longest packet that the layer takes."""
        place.tunnel.accept("mtu")
        return int(place.tunnel.number("payload.mtu"))

    def mtu_within(self, place: Place, fitting: int) -> int:
        """For a layer that follows the path's MTU. Linux takes IPv6 off a device whose MTU is below 1280."""
        return min(Program.mtu(self, place), max(fitting, 1280 if place.inside.ip_version == 6 else 0))

    def versions(self) -> dict[str, str]:
        """Its columns of measured.csv."""
        return {column: value for tool in self.tools for column, value in tool.version.items()}

    def prepare(self, kit: Path) -> None:  # noqa: B027
        """Adds to the kit what only this program needs."""

    def behind_tun_device(self, place: Place, command: list[str]) -> LayerEnd:
        """The device is made beforehand, since the programs have no options for all of its settings."""
        tunnel = place.tunnel
        tunnel.accept("queueCapacity", "payload.queueCapacity", "nagle")
        if tunnel.text("payload.queueKind") != "droptail":
            chosen = max("payload.queueKind", "queueKind", key=tunnel.is_chosen)
            tunnel.refuse(chosen, "the queue of Linux's TUN device only drops its tail. Give the device a shapedRate")
        if (capacity := tunnel.number("payload.txQueue.qdisc.packetCapacity")) < 1:
            tunnel.refuse("payload.txQueue.qdisc.packetCapacity", "a TUN device needs a limit of at least one packet")
        ip = [
            f"tuntap add {place.device} mode tun",
            f"address add {place.inside.with_prefix(place.end)} dev {place.device}",
            f"link set {place.device} mtu {self.mtu(place)} txqueuelen {capacity:.0f} up",
        ]
        environment = {"LD_PRELOAD": f"{KIT}/shim.so"}
        if interval_s := tunnel.number("payload.readInterval"):
            environment["SHIM_READ_INTERVAL_NS"] = str(round(interval_s * 1e9))
        if place.is_over_tcp:
            environment["SHIM_CONTROLLER"] = controller_of(tunnel / "carrier", place.host)
            if not tunnel.flag("carrier.nagle") and tunnel.is_chosen("nagle", "carrier.nagle"):
                environment["SHIM_NODELAY"] = "1"
        return LayerEnd(ip, place.device, command, environment, place.shaper)
