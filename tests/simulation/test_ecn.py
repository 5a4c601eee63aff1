"""ECN marks from INET's queues, on a bare path and through tunnels."""

import re

import pytest

from traffic import PATH, applications, transfer
from tunnelsim.common.paths import ROOT

MANUAL = (ROOT / "docs/tcp.md").read_text().partition("## ECN")[2]
MARKING_ROUTER = re.findall(r"```ini\n(.*?)```", MANUAL, re.DOTALL)[0]
MARKING = "".join(re.findall(r"\*\*\.(?:red|tcp).*\n", MARKING_ROUTER))
MARKING_TUNNELS = '**.qdisc.typename = "RedDropperQueue"\n'
# The sender has no end, because a marking queue may drop its FIN.
TRANSFER = """
sim-time-limit = 3s
*.delay = 10ms
*.client.app[0].payload.size = -1B
**.tcp.congestionControl = "reno"
**.fifo.queueLength.statistic-recording = true
"""
APP = "client.app[0].carrier"
OUTER = "client.tunnel[0].carrier"
ROUTER = "router.ppp[1].queue.fifo"


def assert_slowed_without_loss(run, queue=ROUTER, carrier=APP):
    link_bytes = 20e6 / 8 * (3 - run["client.app[0].payload", "releasedAt:last"])
    assert run.received("bytesRead:sum") > link_bytes / 2
    assert run[APP, "retransmissions:count"] == run[carrier, "retransmissions:count"] == 0
    assert run[carrier, "markedWindows:count"] >= 2
    assert run[queue, "queueLength:max"] < 150


def assert_dropped_instead(run):
    assert run[APP, "markedWindows:count"] == 0
    assert run[APP, "retransmissions:count"] >= 2


@pytest.mark.parametrize("controller", ["reno", "cubic"])
def test_routers_marks_slow_a_transfer_without_loss(simulate, controller):
    settings = f'*.k = 0\n**.tcp.congestionControl = "{controller}"\n{TRANSFER}{MARKING_ROUTER}'
    assert_slowed_without_loss(simulate(settings))
    assert simulate(f"**.red.wq = 0\n{settings}")[ROUTER, "queueLength:max"] > 50


def test_bbr_ignores_marks(simulate):
    settings = (
        f'*.k = 0\n**.tcp.congestionControl = "bbr"\n**.red.minth = 1\n**.red.maxth = 2\n{TRANSFER}{MARKING_ROUTER}'
    )
    marked, unmarked = simulate(settings), simulate(f"**.red.wq = 0\n{settings}")
    assert marked[APP, "markedWindows:count"] > unmarked[APP, "markedWindows:count"] == 0
    assert marked.received("bytesRead:sum") == pytest.approx(unmarked.received("bytesRead:sum"), rel=0.01)


def test_classic_tcp_answers_marks_too(simulate):
    assert_slowed_without_loss(simulate(f'*.k = 0\n**.tcp.profile = "classic"\n{TRANSFER}{MARKING_ROUTER}'))


def test_only_the_client_has_to_ask(simulate):
    settings = f"*.k = 0\n{TRANSFER}{MARKING_ROUTER}"
    assert_slowed_without_loss(simulate(f"*.server.tcp.ecn = false\n{settings}"))
    assert_dropped_instead(simulate(f"*.client.tcp.ecn = false\n{settings}"))


def test_inets_setting_asks_too_and_nothing_asks_by_default(simulate):
    settings = f"*.k = 0\n{TRANSFER}" + MARKING_ROUTER.replace("**.tcp.ecn = true", "")
    assert_slowed_without_loss(simulate(f"**.ecnWillingness = true\n{settings}"))
    assert_dropped_instead(simulate(settings))


@pytest.mark.parametrize("willing", ["true", "false"])
def test_inets_own_tcp_decides_as_a_server(simulate, willing):
    server = '*.server.tcp.typename = "Tcp"\n*.server.app[0].typename = "TcpSinkApp"\n**.localPort = 5201\n'
    window = "*.server.tcp.advertisedWindow = 65535\n*.server.tcp.mss = 1460\n*.delay = 1ms\n"
    run = simulate(f"*.k = 0\n{server}{window}*.server.tcp.ecnWillingness = {willing}\n{TRANSFER}{MARKING_ROUTER}")
    assert (run[APP, "markedWindows:count"] > 0) == (willing == "true")
    assert (run[APP, "retransmissions:count"] == 0) == (willing == "true")


def test_hosts_own_queue_marks(simulate):
    queue = '*.client.ppp[0].queue.typename = "RedDropperQueue"\n**.interfaceBackPressure = false\n'
    assert_slowed_without_loss(simulate(f"*.k = 0\n{TRANSFER}{MARKING}{queue}"), "client.ppp[0].queue.fifo")


def test_answer_to_the_first_syn_counts_after_the_second_but_a_lost_syn_ends_ecn(simulate):
    settings = f"*.k = 0\n{TRANSFER}{MARKING_ROUTER}"
    assert_slowed_without_loss(simulate(f"*.client.tcp.initialRto = 10ms\n{settings}"))
    assert_dropped_instead(simulate(f"*.client.tcp.initialRto = 10ms\n*.outageDuration = 5ms\n{settings}"))


@pytest.mark.parametrize("layer", ["tls", "ssh", "openvpn/tcp"])
def test_layer_over_tcp_answers_the_paths_marks_and_its_queue_marks_the_inner_packets(simulate, layer):
    run = simulate(f'*.layers = "{layer}"\n{TRANSFER}{MARKING_ROUTER}{MARKING_TUNNELS}')
    assert_slowed_without_loss(run, carrier=OUTER)
    assert run[APP, "markedWindows:count"] >= 1


IPSEC = "*.k = 0\n*.client.usesIpsec = true\n*.server.usesIpsec = true\n"
NORMAL_MODE = re.findall(r"```ini\n(.*?)```", MANUAL, re.DOTALL)[1]


@pytest.mark.parametrize(
    "tunnel",
    ['*.layers = "esp"', '*.layers = "ah"', '*.layers = "esp esp"', IPSEC, f'{IPSEC}**.ipsec.mode = "transport"'],
    ids=["esp", "ah", "nested", "policy", "transport"],
)
def test_ipsec_passes_marks_on_by_default(simulate, tunnel):
    run = simulate(f"{tunnel}\n*.server.ppp[0].ppp.mtu = 1400B\n{TRANSFER}{MARKING_ROUTER}")
    assert_slowed_without_loss(run)


@pytest.mark.parametrize("tunnel", ['*.layers = "esp"', IPSEC], ids=["esp", "policy"])
def test_ipsec_can_be_told_not_to(simulate, tunnel):
    assert_dropped_instead(simulate(f'{tunnel}\n**.ecnMode = "off"\n{TRANSFER}{MARKING_ROUTER}'))


@pytest.mark.parametrize("layers", ["dtls", "openvpn", "plain", "dtls esp"])
def test_layer_over_udp_passes_marks_on_only_in_the_normal_mode(simulate, layers):
    settings = f'*.layers = "{layers}"\n{TRANSFER}{MARKING_ROUTER}'
    assert_dropped_instead(simulate(settings))
    assert_slowed_without_loss(simulate(NORMAL_MODE + settings))


@pytest.mark.parametrize("layer", ["dtls", "openvpn", "esp"])
def test_marks_survive_the_wait_for_a_cpu(simulate, layer):
    cpu = f"include {ROOT}/ini/cpu/epyc.ini\n"
    assert_slowed_without_loss(simulate(f'*.layers = "{layer}"\n{NORMAL_MODE}{TRANSFER}{MARKING_ROUTER}{cpu}'))


@pytest.mark.parametrize("layer", ["tls/sctp", "dtls/sctp"])
def test_layer_over_sctp_carries_its_own_queues_marks(simulate, layer):
    room = "**.queue.packetCapacity = 1000\n"  # SCTP would overflow its host's queue
    run = simulate(f'*.layers = "{layer}"\n{room}{NORMAL_MODE}{TRANSFER}{MARKING}{MARKING_TUNNELS}')
    assert run[APP, "markedWindows:count"] >= 1
    assert run[APP, "retransmissions:count"] == 0


MARKING_QUEUE = """
import inet.queueing.marker.EcnMarker;
import inet.queueing.marker.ContentBasedTagger;
import inet.queueing.queue.CompoundPacketQueueBase;
import inet.queueing.queue.PacketQueue;

module MarkingQueue extends CompoundPacketQueueBase {
    submodules:
        tagger: ContentBasedTagger { ecn = 3; }
        marker: EcnMarker;
        fifo: PacketQueue;
    connections:
        in --> tagger.in;
        tagger.out --> marker.in;
        marker.out --> fifo.in;
        fifo.out --> out;
}
"""


@pytest.fixture
def marked_by_length(simulate, tmp_path):
    """Runs with a queue at the client that marks the packets of certain lengths, whether they use ECN or not."""
    (tmp_path / "MarkingQueue.ned").write_text(MARKING_QUEUE)

    def run(condition, settings):
        queue = f'*.client.ppp[0].queue.typename = "MarkingQueue"\n**.tagger.packetFilter = expr({condition})'
        pair = applications([transfer()])
        return simulate(f"{queue}\n{settings}", base=f"\nned-path = {tmp_path}{PATH}{pair}")

    return run


@pytest.mark.parametrize(("mode", "answered"), [("rfc6040", 0), ("linux", 10), ("off", 10)])
def test_normal_mode_drops_a_marked_packet_that_has_no_ecn(marked_by_length, mode, answered):
    ping = '*.client.app[0].typename = "Pinger"\n**.app[0].duration = 1s\n*.server.numApps = 0\n**.required = false'
    run = marked_by_length("true", f'*.layers = "esp"\n**.ecnMode = "{mode}"\n{ping}')
    assert run["client.app[0]", "rtt:count"] == answered
    assert (run["server.tunnel[0].payload", "markDrops:count"] >= 10) == (answered == 0)


def test_mark_on_a_last_fragment_survives_reassembly(marked_by_length):
    fragmenting = f'*.layers = "plain"\n**.followsPathMtu = false\n**.tcp.ecn = true\n{NORMAL_MODE}{TRANSFER}'
    # A full packet leaves 32 bytes for its second fragment, and all others are longer.
    run = marked_by_length("totalLength < 60B", fragmenting)
    assert run[APP, "markedWindows:count"] > 20
    assert run[APP, "retransmissions:count"] == 0
