"""What Linux does to the tunnels over UDP and IP: socket buffers, small queues, don't-fragment and fragments."""

import pytest

from tunnelsim.common.paths import ROOT

LOADED = """
*.datarate = 5Mbps
*.delay = 10ms
*.link.**.shaped = true
**.tcp.congestionControl = "reno"
*.client.numApps = 2
*.client.app[0].payload.size = 3MB
*.client.app[1].typename = "Pinger"
*.client.app[1].duration = 4s
**.queue.queueLength.statistic-recording = true
**.queue.droppedPacketsQueueOverflow.statistic-recording = true
"""
NARROW_PATH = """
network = tunnelsim.networks.MobileAccess
*.delay = 10ms
*.pathMtu = 1452B
*.client.numApps = 1
*.client.app[0].typename = "BulkClient"
*.client.app[0].payload.size = 100kB
*.server.numApps = 1
*.server.app[0].typename = "BulkServer"
"""
STATIC = '**.keying = "static"\n'  # so that no frames of IKE are counted
NARROW_ROUTER = "*.hasRouter = true\n*.router.ppp[1].ppp.mtu = 1452B\n"
FLOOD = """
*.k = 0
*.client.app[0].typename = "MessageClient"
*.server.app[0].typename = "MessageServer"
**.carrier.typename = "UdpCarrier"
**.payload.size = 1000B
**.payload.interval = 10us
**.payload.count = 500
**.queue.queueLength.statistic-recording = true
"""
HOST_QUEUE = "client.ppp[0].queue"
FULL_DEVICE = 500 - 16  # its places come free in batches
SEND_BUFFER, FULL_PACKET, SHORT_PACKET = 212992, 2304, 832


def frames(run):
    return run["link.a$i.forward", "wireBytes:count"]


def completed(run):
    return run.received("completed:count") == 1


@pytest.mark.parametrize("cpu", ["", f"include {ROOT}/ini/cpu/epyc.ini"], ids=["free", "cpu"])
@pytest.mark.parametrize(
    ("layers", "memory", "frames_each"),
    [("dtls", FULL_PACKET, 1), ("openvpn", FULL_PACKET, 1), ("openvpn openvpn", FULL_PACKET + SHORT_PACKET, 2)],
)
def test_a_tunnel_stops_at_half_of_its_send_buffer_and_its_device_fills(simulate, layers, memory, frames_each, cpu):
    run = simulate(f'*.layers = "{layers}"{LOADED}{cpu}')
    assert run[HOST_QUEUE, "queueLength:max"] == pytest.approx(SEND_BUFFER / 2 / memory * frames_each, abs=3)
    assert run[HOST_QUEUE, "droppedPacketsQueueOverflow:count"] == 0
    assert run["client.tunnel[0].payload", "queueLength:max"] > FULL_DEVICE


@pytest.mark.parametrize("security", ["", "Dtls"])
def test_a_writer_that_does_not_poll_fills_the_whole_send_buffer_and_loses_nothing(simulate, security):
    run = simulate(f'{FLOOD}**.security.typename = "{security}"')
    assert run[HOST_QUEUE, "queueLength:max"] == pytest.approx(SEND_BUFFER / FULL_PACKET, abs=1)
    assert run.received("bytesRead:count") == 500


@pytest.mark.parametrize("layers", ["esp", "ah", "esp esp"])
def test_tcps_small_queues_reach_through_ipsec(simulate, layers):
    def ping(settings=""):
        return simulate(f'*.layers = "{layers}"{LOADED}{settings}')["client.app[1]", "rtt:median"]

    assert ping() < 0.03 < 0.1 < ping("**.interfaceBackPressure = false")


def test_tcps_small_queues_end_at_a_tunnel_in_user_space(simulate):
    run = simulate(f'*.layers = "dtls esp"{LOADED}')
    assert run["client.tunnel[0].payload", "queueLength:max"] > FULL_DEVICE


@pytest.mark.parametrize("layers", ["openvpn", "openvpn/tcp", "dtls", "esp", "esp esp"])
def test_a_black_hole_swallows_long_packets_until_the_mtu_is_lowered(simulate, layers):
    def run(settings):
        return simulate(f'*.layers = "{layers}"\n{settings}', base=NARROW_PATH)

    assert completed(run(""))
    assert run("*.blocksIcmp = true").received("bytesRead:sum") < 2000
    # TCP fills its segments whatever the length of the packets inside.
    device = "client.ppp[*].ppp" if layers.endswith("/tcp") else "*.tunnel[0]"
    assert completed(run(f"*.blocksIcmp = true\n*.{device}.mtu = 1350B"))


@pytest.mark.parametrize(
    ("layers", "setting"), [("openvpn", "**.ip.setsDontFragment = false"), ("esp", "**.copyDontFragment = false")]
)
def test_without_dont_fragment_a_router_fragments(simulate, layers, setting):
    assert completed(simulate(f'*.layers = "{layers}"\n*.blocksIcmp = true\n{setting}', base=NARROW_PATH))


@pytest.mark.parametrize(("layers", "frames_each"), [("openvpn", 2), ("esp", 1), ("esp esp", 1)])
def test_after_a_routers_report_udp_is_fragmented_and_esp_shrinks(simulate, layers, frames_each):
    run = simulate(f'*.layers = "{layers}"\n{NARROW_ROUTER}**.queue.packetCapacity = 1000\n{STATIC}')
    assert completed(run)
    assert frames(run) == pytest.approx(frames_each * 300000 / 1300, rel=0.1)


def test_socat_exits_on_a_routers_report(simulate):
    run = simulate(f'*.layers = "dtls"\n{NARROW_ROUTER}')
    assert run["client.tunnel[0].payload", "failedAt:last"] < 0.1
    assert not completed(run)
    assert completed(simulate(f'*.layers = "dtls"\n{NARROW_ROUTER}**.actsAsSocat = false'))


def test_socat_asks_for_no_cookie(simulate):
    run = simulate('*.layers = "dtls"\n*.delay = 100ms')
    assert run["client.tunnel[0].payload", "upAt:last"] == pytest.approx(2 * 0.2, abs=0.01)


@pytest.mark.parametrize(("layers", "passes"), [("openvpn", True), ("dtls dtls", True), ("openvpn openvpn", False)])
def test_a_firewall_that_drops_fragments_stops_only_the_stacks_that_make_them(simulate, layers, passes):
    assert completed(simulate(f'*.layers = "{layers}"\n*.dropsFragments = true')) == passes


@pytest.mark.parametrize(("outer", "packets_each"), [("esp", 1), ("esp esp", 1), ("dtls", 2)])
def test_ipsec_wraps_a_long_packet_whole_and_a_process_wraps_its_fragments(simulate, outer, packets_each):
    run = simulate(f'{STATIC}*.layers = "{outer} openvpn"')
    assert completed(run)
    wrapped = run["client.tunnel[0].security", "dataBytesSent:count"]
    assert wrapped == pytest.approx(packets_each * 300000 / 1388, rel=0.07)


def test_lost_fragments_fill_the_memory_for_reassembly(simulate):
    lossy = f"**.payload.size = 2000B\n{FLOOD}*.lossRate = 0.1\n**.queue.packetCapacity = 1000\n"
    assert simulate(lossy).received("bytesRead:count") == pytest.approx(500 * 0.9**2, rel=0.1)
    assert simulate(f"{lossy}**.fragmentMemory = 20kB").received("bytesRead:count") < 100
