import pytest

REPLIES = '*.k = 0\n*.datarate = 1Gbps\n*.delay = 50ms\n*.server.app[0].typename = "ReplyServer"\n'
BROWSER = f'{REPLIES}*.client.app[0].typename = "WebClient"\n'
STOP_AND_WAIT = f"""{REPLIES}*.client.app[0].typename = "StopAndWaitClient"
**.carrier.typename = "UdpCarrier"
**.security.typename = "Dtls"
**.payload.size = 50000B
"""
WEB = """
network = tunnelsim.networks.WebAccess
**.page = [{objects: 1, size: 100kB}, {objects: 7, size: 30kB}, {objects: 3, size: 1B}]
"""
CLIENT = "client.app[0].payload"


@pytest.mark.parametrize(
    ("page", "connections", "round_trips", "opened"),
    [
        ("{objects: 12, size: 1kB}", 1, 1 + 12, 1),
        ("{objects: 12, size: 1kB}", 6, 1 + 2, 6),
        ("{objects: 1, size: 1kB}, {objects: 1, size: 1kB}, {objects: 1, size: 1kB}", 6, 1 + 3, 1),
        ("{objects: 1, size: 1kB}, {objects: 6, size: 1kB}", 6, 1 + 1 + 2, 6),
    ],
)
def test_a_page_takes_its_round_trips(simulate, page, connections, round_trips, opened):
    run = simulate(f"{BROWSER}**.page = [{page}]\n**.maxConnections = {connections}")
    assert run[CLIENT, "loadTime:last"] == pytest.approx(0.1 * round_trips, rel=0.01)
    assert run[CLIENT, "connectionsOpened:count"] == opened


def test_a_server_takes_its_time_for_each_reply(simulate):
    run = simulate(f"{BROWSER}**.page = [{{objects: 12, size: 1kB}}]\n**.replyDelay = 1s")
    assert run[CLIENT, "loadTime:last"] == pytest.approx(2.3, rel=0.01)


@pytest.mark.parametrize("path", ["*.k = 0\n*.hasProxy = false", "*.k = 0", "*.k = 2", "*.k = 1\n*.hasProxy = false"])
def test_every_object_arrives_under_loss(simulate, path):
    run = simulate(f"{path}\n*.lossRate = 0.02", base=WEB)
    assert (run[CLIENT, "bytesRead:count"], run[CLIENT, "bytesRead:sum"]) == (11, 310003)


def test_stop_and_wait_takes_a_round_trip_for_each_fragment(simulate):
    assert simulate(STOP_AND_WAIT)[CLIENT, "transferTime:mean"] == pytest.approx(0.1 * (3 + 49), rel=0.01)


def test_stop_and_wait_repeats_what_is_lost(simulate):
    run = simulate(f"{STOP_AND_WAIT}*.lossRate = 0.1")
    assert run[CLIENT, "completed:count"] == 1
    assert run[CLIENT, "retransmissions:count"] > 0


@pytest.mark.parametrize(("security", "carrier", "round_trips"), [("Tls", "Tcp", 2), ("OpenVpn", "Udp", 3)])
def test_handshakes_follow_each_other(simulate, security, carrier, round_trips):
    run = simulate(
        f'{REPLIES}*.client.app[0].typename = "HandshakeClient"\n**.count = 12\n**.parallel = 3\n**.pollInterval = 0s\n'
        f'**.security.typename = "{security}"\n**.carrier.typename = "{carrier}Carrier"'
    )
    assert run[CLIENT, "handshakeRate:last"] == pytest.approx(3 / (0.1 * round_trips), rel=0.01)
    assert run["server.app[0].security", "handshakeTime:count"] == 12
