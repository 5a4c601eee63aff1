from functools import partial

import pytest

CLIENT, SERVER = "client.tunnel[0].security", "server.tunnel[0].security"
BEHIND_GATEWAYS = """
network = tunnelsim.networks.MobileAccess
*.k = 1
*.numHosts = 1
*.delay = 5ms
*.cable.datarate = 5Mbps
*.wlan.datarate = 3Mbps
**.security.mobility = true
*.client.tunnel[*].payload.duration = 2000s
*.*Host[0].numApps = 1
*.clientHost[0].app[0].typename = "MessageClient"
*.clientHost[0].app[0].payload.size = 3000B
*.clientHost[0].app[0].payload.count = 2000
*.serverHost[0].app[0].typename = "MessageServer"
"""
SCTP = """*.*Host[0].hasSctp = true
*.*Host[0].app[0].carrier.typename = "SctpCarrier"
**.payload.streams = 4
"""
TOUR = """*.client.roaming.schedule = [{at: 1s, down: "cable"}, {at: 5s, down: "wlan"}, {at: 9s, up: "wlan"}, \
{at: 12s, up: "cable"}]
"""


@pytest.fixture
def tunnel(simulate):
    """6 MB between two hosts, through the tunnel of their gateways."""
    return partial(simulate, base=BEHIND_GATEWAYS)


def assert_whole(run):
    run.assert_intact(2000)
    assert run.received("completed:count", "serverHost[0]") == 1


@pytest.mark.parametrize("transport", ["", SCTP], ids=["tcp", "sctp"])
@pytest.mark.parametrize(
    "network", ["", "*.hasNat = true", "*.k = 2", "*.lossRate = 0.01\n**.pathMtuDiscovery = true\n**.probeAttempts = 3"]
)
def test_a_transfer_survives_every_handover(tunnel, transport, network):
    run = tunnel(f"{transport}{TOUR}{network}")
    assert_whole(run)
    assert run[SERVER, "verifyTime:count"] == run["client.roaming", "handovers:count"] == 4
    assert run[CLIENT, "handshakeTime:count"] == 1


def test_without_mobility_a_transfer_survives_if_its_tunnel_reconnects(tunnel):
    run = tunnel(f"""**.mobility = false
*.{CLIENT}.heartbeatInterval = 2s
*.{CLIENT}.maxRetransmissions = 2
*.{CLIENT}.reconnect = true
*.client.roaming.schedule = [{{at: 1s, down: "cable"}}]
""")
    assert_whole(run)
    assert run[CLIENT, "handshakeTime:count"] == 2
    assert run[CLIENT, "detectionTime:mean"] == pytest.approx(2 + 1 + 2 + 4)


def test_losing_every_interface_is_a_result(tunnel):
    run = tunnel(f"""*.client.roaming.initiallyUp = "cable"
*.client.roaming.schedule = [{{at: 1s, down: "cable"}}]
*.{CLIENT}.heartbeatInterval = 10s
*.serverHost[0].app[0].payload.duration = 60s
""")
    assert run.received("completed:count", "serverHost[0]") == 0
    assert run.received("longestStall:max", "serverHost[0]") == pytest.approx(59, abs=0.1)
    assert run["client.tunnel[0].payload", "failedAt:last"] == pytest.approx(1 + 10 + 483, abs=0.1)


@pytest.mark.parametrize("nat", ["false", "true"])
@pytest.mark.parametrize(("blocked", "found"), [("false", 1400), ("true", 1372)])
def test_the_device_takes_what_the_path_leaves(tunnel, nat, blocked, found):
    run = tunnel(f"**.pathMtuDiscovery = true\n*.pathMtu = 1400B\n*.blocksIcmp = {blocked}\n*.hasNat = {nat}")
    assert_whole(run)
    assert run[CLIENT, "pathMtu:last"] == run[SERVER, "pathMtu:last"] == found
    ip_and_udp, header_and_identifier, tag, tun_header = 28, 17, 16, 4
    assert run["client.tunnel[0].payload", "mtu:last"] == found - ip_and_udp - header_and_identifier - tag - tun_header


def test_icmp_about_a_new_route_starts_a_search_at_once(tunnel):
    run = tunnel("**.pathMtuDiscovery = true\n*.rerouteAt = 2s\n*.detourMtu = 1000B")
    assert_whole(run)
    assert run[CLIENT, "pathMtu:last"] == 1000
    assert run.received("longestStall:max", "serverHost[0]") < 2


def test_each_move_starts_a_search(tunnel):
    run = tunnel("""**.pathMtuDiscovery = true
**.discoveryInterval = inf s
*.client.ppp[1].ppp.mtu = 1200B
*.access.ppp[1].ppp.mtu = 1200B
*.client.roaming.schedule = [{at: 1s, down: "cable"}]
""")
    assert_whole(run)
    assert run[CLIENT, "pathMtu:last"] == run[SERVER, "pathMtu:last"] == 1200


@pytest.mark.parametrize("nat", ["false", "true"])
def test_without_discovery_ip_fragments_for_the_reported_mtu(tunnel, nat):
    assert_whole(tunnel(f"*.pathMtu = 1000B\n*.hasNat = {nat}"))


def test_dtls_and_tls_nest_in_either_order(simulate):
    for layer in (0, 1):
        run = simulate(f"""*.k = 2
*.lossRate = 0.01
**.tunnel[{layer}].security.typename = "Dtls"
**.tunnel[{layer}].carrier.typename = "UdpCarrier"
""")
        assert run.received("completed:count") == 1
