"""The hosts and the cables between them: client [- near] - wire - [far -] server.

The two devices that face `wire` have the rate and the queue, and `wire` has the delay and the loss. On a sender, netem
would take packets from their sockets, and so switch off TCP's small queues.
"""

from __future__ import annotations

import ctypes
import fcntl
import os
import random
import socket
import struct
from functools import partial
from itertools import pairwise

from tunnelsim.measure.guest.experiment import ENDS, Direction, End, Experiment, link_device, peer_of
from tunnelsim.measure.guest.system import Host, set_sysctl
from tunnelsim.measure.guest.timeline import Timeline

# Linux derives these from the size of its memory, and the guest's is small. They are those of a host with 24 GB.
_MEMORY = {"net.ipv4.tcp_mem": "287838 383786 575676", "net.ipv4.udp_mem": "575676 767572 1151352"}
_FORWARDING = {"net.ipv4.ip_forward": "1", "net.ipv6.conf.all.forwarding": "1"}
_QUIET_IPV6 = {"addr_gen_mode": 1, "accept_dad": 0, "router_solicitations": 0}
"""As in the model, an address works at once and there are no link-local ones."""

_ROUTERS = {4: ("10.0.2.", 24), 6: ("fd00:a:0:2::", 64)}
"""How the addresses of the routers begin, and the length of their prefix."""

_SIOCETHTOOL = 0x8946
_OFFLOADS = {"tso": 0x1F, "gso": 0x24, "gro": 0x2C, "tx": 0x17, "rx": 0x15, "sg": 0x19}
"""The commands of that ioctl which set them."""

_BURST_BEYOND_MTU = 40  # the 14 bytes of a frame's header, and room for the shaper's rounding


class Network:
    """Builds them, with the devices of the layers too."""

    def __init__(self, experiment: Experiment, luck: random.Random) -> None:
        self._experiment, self._link, self._luck = experiment, experiment.link, luck
        for name, value in _MEMORY.items():
            set_sysctl(name, value)
        access = self._link.access_mtus
        names = ["client", "near", "wire", "far", "server"] if access else ["client", "wire", "server"]
        mtus = [access["client"], *[self._link.mtu] * 2, access["server"]] if access else [self._link.mtu] * 2
        self.hosts = {name: self._new_host(name) for name in names}
        self._shapers: dict[End, Host] = {
            "client": self.hosts["near" if access else "client"],
            "server": self.hosts["far" if access else "server"],
        }
        self._lay_cables(mtus)
        for name in names:
            self._configure(name)
        for end in ENDS:
            self._shape(end)
            self._set_wire(end, 0)

    def schedule(self, timeline: Timeline) -> None:
        """Sets the times of the loss and the outage."""
        for end in ENDS:
            timeline.at(self._link.leaving[end].after, partial(self._begin_loss, end, timeline))

    def wire_bytes(self) -> dict[End, int]:
        """What has left each end's shaper, whether or not it was lost."""
        return {end: self._shapers[end].sent(link_device(end))[0] for end in ENDS}

    def _new_host(self, name: str) -> Host:
        host = Host()
        has_ipv6 = any(subnet.ip_version == 6 for subnet in self._experiment.subnets)
        for key, value in (_QUIET_IPV6 if has_ipv6 else {"disable_ipv6": 1}).items():
            set_sysctl(f"net.ipv6.conf.default.{key}", value)
        own = next((self._experiment.sysctls[end] for end in ENDS if end == name), _FORWARDING)
        for key, text in own.items():
            set_sysctl(key, text)
        return host

    def _lay_cables(self, mtus: list[int]) -> None:
        lines = []
        for (left, right), mtu in zip(pairwise(self.hosts.values()), mtus, strict=True):
            plain = f"mtu {mtu} address 02:00:00:00:00:01 gso_max_segs 1"  # with one address everywhere, ARP can be off
            lines.append(f"link add right netns {left.path} {plain} type veth peer left netns {right.path} {plain}")
        self.hosts["server"].batch("ip", lines)  # `ip` would mind a device of either name where it runs

    def _configure(self, name: str) -> None:
        lines = ["link set lo up"]
        subnet = self._experiment.subnets[0]
        routers, length = _ROUTERS[subnet.ip_version]
        for end in ENDS:
            if name != peer_of(end):
                # This device leads away from `end`.
                _switch_offloads_off(self.hosts[name], link_device(end))
                lines.append(f"link set {link_device(end)} arp off up")
            if name == end:
                lines += [f"address add {subnet.with_prefix(end)} dev {link_device(end)}"]
                lines += [f"route add {routers}0/{length} dev {link_device(end)}"]
                lines += [line for layer in self._experiment.layers for line in layer.ends[end].ip]
            elif name not in ENDS:
                lines.append(f"route add {subnet.address_of(peer_of(end))} dev {link_device(end)}")
        if name not in ENDS:  # the source of its ICMP errors
            lines.append(f"address add {routers}{list(self.hosts).index(name)} dev lo")
        self.hosts[name].batch("ip", lines)

    def _shape(self, end: End) -> None:
        direction = self._link.leaving[end]
        _add_shaper(self._shapers[end], link_device(end), direction.rate_bps, direction.qdisc, self._link.mtu)
        for layer in (layer.ends[end] for layer in self._experiment.layers):
            if layer.shaper:
                self.hosts[end].batch("ip", [f"link set {layer.device} gso_max_segs 1"])
                _add_shaper(self.hosts[end], layer.device, *layer.shaper, mtu=self.hosts[end].mtu(layer.device))

    def _begin_loss(self, end: End, timeline: Timeline) -> None:
        direction = self._link.leaving[end]
        begins_at = timeline.now() + direction.outage_start_s

        def interrupt() -> None:
            timeline.sleep_until(begins_at)
            self._set_wire(end, 1)
            timeline.sleep_until(begins_at + direction.outage_s)
            self._set_wire(end, direction.loss)

        self._set_wire(end, direction.loss)
        if direction.outage_s > 0:
            timeline.start(interrupt)

    def _set_wire(self, end: End, loss: float) -> None:
        """By netlink, because `tc` before version 6.6 cannot give netem a seed."""
        rtm_newqdisc, create_or_replace_and_answer, handle, root = 36, 0x505, 0x10000, 0xFFFFFFFF
        with self.hosts["wire"].open(socket.AF_NETLINK, socket.SOCK_RAW) as channel:
            body = struct.pack("B3xiIII", 0, socket.if_nametoindex(link_device(end)), handle, root, 0)
            body += _attribute(1, b"netem\0") + _attribute(2, _netem(self._link.leaving[end], loss, self._luck))
            channel.send(struct.pack("IHHII", 16 + len(body), rtm_newqdisc, create_or_replace_and_answer, 1, 0) + body)
            if error := -struct.unpack_from("16xi", channel.recv(4096))[0]:
                raise OSError(error, f"netem: {os.strerror(error)}")


def _add_shaper(host: Host, device: str, rate_bps: float, qdisc: str, mtu: int) -> None:
    shaper = f"tbf rate {rate_bps:.0f}bit burst {mtu + _BURST_BEYOND_MTU} limit 1"
    host.batch("tc", [f"qdisc add dev {device} root handle 1: {shaper}", f"qdisc add dev {device} parent 1:1 {qdisc}"])


def _netem(direction: Direction, loss: float, luck: random.Random) -> bytes:
    tca_rate, tca_rate64, tca_latency64, tca_prng_seed, most = 6, 8, 10, 14, 0xFFFFFFFF
    options = struct.pack("6I", 0, most, int(loss * most), 0, 0, 0)
    options += _attribute(tca_latency64, struct.pack("q", round(direction.delay_s * 1e9)))
    options += _attribute(tca_prng_seed, luck.randbytes(8))
    if not direction.is_shaped:  # netem then holds each frame for its time on the wire
        options += _attribute(tca_rate, bytes(16))
        options += _attribute(tca_rate64, struct.pack("Q", round(direction.rate_bps / 8)))
    return options


def _attribute(kind: int, value: bytes) -> bytes:
    return struct.pack("HH", 4 + len(value), kind) + value + bytes(-len(value) % 4)


def _switch_offloads_off(host: Host, device: str) -> None:
    """The shaper and the loss must see single frames."""
    for command in _OFFLOADS.values():
        request = ctypes.create_string_buffer(struct.pack("II", command, 0))
        fcntl.ioctl(host.control, _SIOCETHTOOL, struct.pack("16sP16x", device.encode(), ctypes.addressof(request)))
