"""Ini lines for pairs of applications, in either direction."""

PATH = "\nnetwork = tunnelsim.networks.HostToHost\n"
GATEWAYS = "\nnetwork = tunnelsim.networks.GatewayToGateway\n*.numHosts = 1\n"
RENO = '\n**.tcp.congestionControl = "reno"\n'
"""Its slow start fills every queue, which CUBIC's does not."""

UDP = {"carrier.typename": '"UdpCarrier"'}


def transfer(**sender):
    return {"typename": '"BulkClient"'} | _of_payload(sender), {"typename": '"BulkServer"'}


def messages(carrier=None, receiver=None, **sender):
    both = carrier or {}
    return (
        {"typename": '"MessageClient"'} | both | _of_payload(sender),
        {"typename": '"MessageServer"'} | both | _of_payload(receiver or {}),
    )


def call(**sender):
    """68.8 kbit/s."""
    return messages(UDP, **{"size": "172B", "interval": "20ms"} | sender)


def stock(sender, receiver, **settings):
    return {"typename": f'"{sender}"'} | settings, {"typename": f'"{receiver}"'}


def stock_transfer(size, receiver="TcpSinkApp"):
    return stock("TcpSessionApp", receiver, sendBytes=size, tOpen="3s", tSend="3s", tClose="3s")


def stock_exchange(requests, reply, think):
    session = {"numRequestsPerSession": requests, "requestLength": "200B", "replyLength": reply}
    times = {"startTime": "1s", "thinkTime": think, "idleInterval": "1e6s"}
    return stock("TcpBasicClientApp", "TcpGenericServerApp", **session, **times)


def stock_call(receiver="UdpSink"):
    """100 datagrams at 68.8 kbit/s."""
    times = {"startTime": "3s", "stopTime": "4.99s", "sendInterval": "20ms"}
    return stock("UdpBasicApp", receiver, messageLength="172B", **times)


def applications(up=(), down=(), k=1, gateways=False):
    """Each pair is a sender and its receiver. Those of `up` send from the client's side."""
    client, server = ("clientHost[0]", "serverHost[0]") if gateways else ("client", "server")
    inside = {client: f"10.{k}.1.2", server: f"10.{k}.1.1"} if k and not gateways else {}
    pairs = [*((client, server, pair) for pair in up), *((server, client, pair) for pair in down)]
    lines = [f"*.{host}.numApps = {len(pairs)}" for host in (client, server)]
    for index, (source, target, (sender, receiver)) in enumerate(pairs):
        address, port = '"' + inside.get(target, f"{target}%ppp0") + '"', 6000 + index
        start = f'"client.tunnel[{k - 1}]"' if k else '""'
        # Each type takes the lines that it has a parameter for.
        sender = sender | dict.fromkeys(("remoteAddress", "connectAddress", "destAddresses"), address)
        sender |= dict.fromkeys(("port", "connectPort", "destPort"), port) | {"startAfter": start}
        receiver = receiver | dict.fromkeys(("port", "localPort"), port)
        for host, settings in ((source, sender), (target, receiver)):
            lines += [f"*.{host}.app[{index}].{name} = {value}" for name, value in settings.items()]
    return "\n".join(lines) + "\n"


def _of_payload(settings):
    return {f"payload.{name}": value for name, value in settings.items()}
