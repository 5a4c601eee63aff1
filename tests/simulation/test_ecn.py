"""ECN marks from INET's queues, on a bare path and through tunnels."""

import re

import pytest

from tunnelsim.common.paths import ROOT

MANUAL = (ROOT / "docs/tcp.md").read_text().partition("## ECN")[2]
MARKING_ROUTER = re.findall(r"```ini\n(.*?)```", MANUAL, re.DOTALL)[0]
MARKING = "".join(re.findall(r"\*\*\.(?:red|tcp).*\n", MARKING_ROUTER))
MARKING_TUNNELS = '**.qdisc.typename = "RedDropperQueue"\n'
# The sender has no end, because a marking queue may drop its FIN.
TRANSFER = """
sim-time-limit = 2s
*.delay = 10ms
*.client.app[0].payload.size = -1B
**.tcp.congestionControl = "reno"
**.fifo.queueLength.statistic-recording = true
"""
APP = "client.app[0].carrier"
OUTER = "client.tunnel[0].carrier"
ROUTER = "router.ppp[1].queue.fifo"


def assert_slowed_without_loss(run, queue=ROUTER, carrier=APP):
    assert run.received("bytesRead:sum") > 3.5e6  # of the 5 MB that the link carries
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
    settings = f'*.k = 0\n**.tcp.congestionControl = "bbr"\n**.red.minth = 1\n**.red.maxth = 2\n{TRANSFER}{MARKING_ROUTER}'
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
    window = "**.security.windowSize = 64KiB\n"
    run = simulate(f'*.layers = "{layer}"\n{window}{TRANSFER}{MARKING_ROUTER}{MARKING_TUNNELS}')
    assert_slowed_without_loss(run, carrier=OUTER)
    assert run[APP, "markedWindows:count"] >= 1
