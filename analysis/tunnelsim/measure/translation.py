"""Turns one run's settings into an experiment for the guest: here its link, its hosts and its layers."""

from __future__ import annotations

from dataclasses import dataclass

from tunnelsim.measure.guest.experiment import ENDS, Direction, End, Experiment, Layer, Link, Subnet
from tunnelsim.measure.load import milestone_of, translate_load
from tunnelsim.measure.programs import program_for
from tunnelsim.measure.programs.program import Place, Program
from tunnelsim.measure.queues import qdisc_of
from tunnelsim.measure.settings import Refusal, Settings

_NETWORK = "tunnelsim.networks.HostToHost"
_CHANNELS: dict[End, str] = {"client": "link.a$i.forward", "server": "link.b$i.reverse"}
_ROUTERS: dict[End, str] = {"client": "router", "server": "farRouter"}
_DIRECTION_PARAMETERS = ("datarate", "delay", "lossRate")
_LINK_PARAMETERS = (*_DIRECTION_PARAMETERS, "outageStart", "outageDuration", "startAfter")
_SWITCHES = {"sackSupport": "sack", "timestampSupport": "timestamps", "windowScalingSupport": "window_scaling"}


@dataclass(frozen=True)
class Translation:
    """`programs` has that of each layer."""

    experiment: Experiment
    programs: list[Program]


def translate(network: Settings, time_limit_s: float | None, seed_set: str, *, times_reads: bool) -> Translation:
    """Raises Refusal. What it has not marked as used is left for the caller to check."""
    if network.text("typename") != _NETWORK:
        raise Refusal(f"`network = {network.text('typename')}`: the guest has only the path of HostToHost")
    network.accept("layers", "k", *(f"{end}.hasSctp" for end in ENDS))
    depth = int(network.number("depth"))
    link = _link(network, depth)
    outer, inner = (int(network.number(f"{side}IpVersion")) for side in ("outer", "inner"))
    subnets = [Subnet(layer, inner if layer else outer) for layer in range(depth + 1)]
    layers, programs = _layers(network, subnets, link)
    transfer, ping = translate_load(network, subnets, has_time_limit=time_limit_s is not None, times_reads=times_reads)
    is_required = any([network.flag(path) for path in network.values if path.endswith(".required")])  # noqa: C419
    sysctls = {end: _sysctls(network / end / "tcp") for end in ENDS}
    experiment = Experiment(link, subnets, sysctls, layers, transfer, ping, time_limit_s, is_required, seed_set)
    return Translation(experiment, programs)


def _link(network: Settings, depth: int) -> Link:
    network.accept(
        "routerQueueCapacity", "queueKind", *_LINK_PARAMETERS, *(f"link.{name}" for name in _LINK_PARAMETERS)
    )
    network.accept(*(f"link.{way}.{name}" for way in ("forward", "reverse") for name in _DIRECTION_PARAMETERS))
    has_router = network.flag("hasRouter")
    shapers = {end: f"{_ROUTERS[end]}.ppp[1]" if has_router else f"{end}.ppp[0]" for end in ENDS}
    leaving = {end: _direction(network / _CHANNELS[end], network / shapers[end], depth) for end in ENDS}
    access = {end: _mtu(network, f"{end}.ppp[0]", f"{_ROUTERS[end]}.ppp[0]") for end in ENDS} if has_router else None
    return Link(leaving, _mtu(network, *shapers.values()), access)


def _direction(channel: Settings, interface: Settings, depth: int) -> Direction:
    return Direction(
        rate_bps=channel.number("datarate"),
        qdisc=qdisc_of(interface),
        delay_s=channel.number("delay"),
        is_shaped=channel.flag("shaped"),
        loss=channel.number("lossRate"),
        outage_start_s=min(channel.number("outageStart"), 1e9),
        outage_s=min(channel.number("outageDuration"), 1e9),
        after=milestone_of(channel, depth),
    )


def _mtu(network: Settings, one: str, other: str) -> int:
    names = [f"{interface}.ppp.mtu" for interface in (one, other)]
    if network.number(names[0]) != network.number(names[1]):
        network.refuse(max(names, key=network.is_chosen), "both ends of a cable need the same MTU")
    return int(network.number(names[0]))


def _sysctls(tcp: Settings) -> dict[str, str]:
    if tcp.text("profile") != "linux":
        tcp.refuse("profile", "the guest has Linux's TCP")
    tcp.accept("congestionControl")  # each socket gets its own
    sysctls = {name: str(int(tcp.flag(switch))) for switch, name in _SWITCHES.items() if tcp.is_chosen(switch)}
    tcp.accept("ecnWillingness")
    if tcp.flag("ecn"):
        sysctls["ecn"] = "1"
    if tcp.is_chosen("maxRetransmissions"):
        sysctls["retries2"] = tcp.text("maxRetransmissions")
    return {f"net.ipv4.tcp_{name}": value for name, value in sysctls.items()}


def _layers(network: Settings, subnets: list[Subnet], link: Link) -> tuple[list[Layer], list[Program]]:
    layers: list[Layer] = []
    programs: list[Program] = []
    places: dict[End, Place] = {}
    for index in range(len(subnets) - 1):
        programs.append(program_for(network, index))
        for end in ENDS:
            mtu_below = programs[-2].mtu(places[end]) if index else (link.access_mtus or {}).get(end, link.mtu)
            places[end] = Place(network / end, end, [layer.ends[end] for layer in layers], mtu_below, subnets)
        tcp_port = places["server"].port if places["server"].is_over_tcp else None
        layers.append(Layer({end: programs[-1].end_at(places[end]) for end in ENDS}, tcp_port))
    return layers, programs
