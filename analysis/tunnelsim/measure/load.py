"""Turns the applications of a run into the guest's transfer and ping."""

from __future__ import annotations

import re
from typing import Literal

from tunnelsim.measure.guest.experiment import DUE_TIME, ENDS, End, Milestone, Ping, Socket, Subnet, Transfer, peer_of
from tunnelsim.measure.settings import Refusal, Settings
from tunnelsim.measure.sockets import controller_of

_PROTOCOLS: dict[str, Literal["tcp", "sctp"]] = {"TcpCarrier": "tcp", "SctpCarrier": "sctp"}
_SCOPE = "the guest runs one BulkClient with its BulkServer or one MessageClient with its MessageServer, and one Pinger"
_SERVERS = {"BulkClient": "BulkServer", "MessageClient": "MessageServer"}

_Application = tuple[End, Settings]


def translate_load(
    network: Settings, subnets: list[Subnet], *, has_time_limit: bool, times_reads: bool
) -> tuple[Transfer | None, Ping | None]:
    """Raises Refusal."""
    found = _applications(network)
    pair = set(found) - {"Pinger"}
    client = next((found[kind] for kind, server in _SERVERS.items() if pair == {kind, server}), None)
    if not found or (pair and not client):
        raise Refusal(f"`numApps`: {_SCOPE}")
    transfer = ping = None
    if "BulkClient" in found:
        transfer = _transfer(network, found["BulkClient"], found["BulkServer"], subnets, times_reads=times_reads)
        if transfer.size is None and transfer.duration_s is None and not has_time_limit:
            found["BulkClient"][1].refuse("payload.duration", "a transfer needs a size, a duration or a sim-time-limit")
    elif "MessageClient" in found:
        transfer = _messages(found["MessageClient"], found["MessageServer"], subnets)
    if "Pinger" in found:
        ping = _ping(found["Pinger"], subnets, client[1].path if client else None)
        if ping.duration_s is None and not has_time_limit:
            found["Pinger"][1].refuse("duration", "a ping needs a duration or a sim-time-limit")
    return transfer, ping


def milestone_of(module: Settings, depth: int, sender: str | None = None) -> Milestone:
    """What its `startAfter` waits for. `sender` is the path of the BulkClient, for a module that may wait for it."""
    awaited, base = module.text("startAfter"), module.path
    if not awaited:
        return "start"
    if awaited == f"client.tunnel[{depth - 1}] server.tunnel[{depth - 1}]":
        return "tunnels"
    while awaited.startswith("^."):
        awaited, base = awaited[2:], base.rpartition(".")[0]
    awaited = f"{base}.{awaited}".lstrip(".") if base != module.path else awaited.removeprefix("HostToHost.")
    if awaited.removesuffix(".payload") == f"client.tunnel[{depth - 1}]":
        return "tunnels"
    if awaited.removesuffix(".payload") == sender:
        return "transfer"
    return module.refuse("startAfter", "it can name the client's innermost tunnel or, in a Pinger, the BulkClient")


def _applications(network: Settings) -> dict[str, _Application]:
    found: dict[str, _Application] = {}
    for end in ENDS:
        for index in range(int(network.number(f"{end}.numApps"))):
            path = f"{end}.app[{index}]"
            kind = network.type_of(path)
            if kind in found or kind not in {*_SERVERS, *_SERVERS.values(), "Pinger"}:
                network.refuse(f"{path}.typename", _SCOPE)
            found[kind] = end, network / path
    return found


def _check_pair(client: _Application, server: _Application) -> None:
    (end, sender), (far_end, receiver) = client, server
    if end == far_end or sender.number("carrier.port") != receiver.number("carrier.port"):
        sender.refuse(
            "carrier.port", f"no {receiver.text('typename').rpartition('.')[2]} listens on that port at the other end"
        )
    for stack in (sender, receiver):
        stack.accept("remoteAddress", "startAfter", "port", "firstPort")
        if stack.type_of("security"):
            stack.refuse("security.typename", "the guest's transfer has no security of its own")


def _messages(client: _Application, server: _Application, subnets: list[Subnet]) -> Transfer:
    _check_pair(client, server)
    end, sender = client
    for _, stack in (client, server):
        if stack.type_of("carrier") != "DccpCarrier":
            stack.refuse("carrier.typename", "the guest sends messages only over a DccpCarrier")
    if (count := sender.limit("payload.count")) is None:
        sender.refuse("payload.count", "the guest needs a number of messages")
    if (size := int(sender.number("payload.size"))) < DUE_TIME.size:
        sender.refuse("payload.size", f"the guest's messages have at least {DUE_TIME.size} bytes")
    if (interval := sender.limit("payload.interval")) is None:
        sender.refuse("payload.interval", "it must be finite")
    return Transfer(
        sender=end,
        subnet=_subnet_to(sender / "carrier", peer_of(end), subnets),
        protocol="dccp",
        sockets={},
        after=milestone_of(sender / "payload", subnets[-1].layer),
        start_s=_start_of(sender / "payload"),
        size=int(count) * size,
        duration_s=None,
        write_size=size,
        window_s=None,
        times_reads=True,
        interval_s=interval,
    )


def _transfer(
    network: Settings, client: _Application, server: _Application, subnets: list[Subnet], *, times_reads: bool
) -> Transfer:
    _check_pair(client, server)
    (end, sender), (_, receiver) = client, server
    sockets = {}
    for place, stack in (client, server):
        if (kind := stack.type_of("carrier")) not in _PROTOCOLS or kind != sender.type_of("carrier"):
            stack.refuse("carrier.typename", "both ends of the transfer need TcpCarrier, or both SctpCarrier")
        sockets[place] = Socket(
            controller_of(stack / "carrier", network / place) if kind == "TcpCarrier" else None,
            stack.flag("carrier.nagle") if stack.is_chosen("carrier.nagle") else None,
        )
    size = sender.limit("payload.size")
    return Transfer(
        sender=end,
        subnet=_subnet_to(sender / "carrier", peer_of(end), subnets),
        protocol=_PROTOCOLS[sender.type_of("carrier")],
        sockets=sockets,
        after=milestone_of(sender / "payload", subnets[-1].layer),
        start_s=_start_of(sender / "payload"),
        size=None if size is None else int(size),
        duration_s=sender.limit("payload.duration"),
        write_size=int(sender.number("payload.writeSize")),
        window_s=receiver.limit("payload.goodputWindow"),
        times_reads=times_reads,
    )


def _ping(application: _Application, subnets: list[Subnet], sender: str | None) -> Ping:
    end, pinger = application
    return Ping(
        sender=end,
        subnet=_subnet_to(pinger, peer_of(end), subnets),
        after=milestone_of(pinger, subnets[-1].layer, sender),
        start_s=_start_of(pinger),
        duration_s=pinger.limit("duration"),
        interval_s=pinger.number("interval"),
        size=int(pinger.number("size")),
    )


def _start_of(module: Settings) -> float:
    start = module.limit("startTime")
    return module.refuse("startTime", "leave out an application that never starts") if start is None else start


def _subnet_to(module: Settings, peer: End, subnets: list[Subnet]) -> Subnet:
    """The one in which `remoteAddress` is the peer's."""
    address = module.text("remoteAddress")
    if re.fullmatch(rf"{peer}%ppp0|{peer}" if len(subnets) == 1 else rf"{peer}%ppp0", address):
        if subnets[0].ip_version != subnets[-1].ip_version:
            module.refuse("remoteAddress", "around the tunnels, the guest has only the outer version of IP")
        return subnets[0]
    for subnet in subnets[1:]:
        if address in {subnet.address_of(peer), Subnet(subnet.layer).address_of(peer)}:
            return subnet
    return module.refuse("remoteAddress", f'it must be the address of `{peer}` in a tunnel, or "{peer}%ppp0"')
