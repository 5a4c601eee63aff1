"""INET's queues in the place of a tunnel's drop-tail one."""

import re

import pytest

from traffic import RENO
from tunnelsim.common.paths import ROOT

SECTION = (ROOT / "docs/queues.md").read_text().partition("## A tunnel's queue")[2].partition("\n## ")[0]
RED, PRIORITY = re.findall(r"```ini\n(.*?)```", SECTION, re.DOTALL)
TUNNEL = "client.tunnel[0].payload"
LONG_TRANSFER = f"{RENO}*.k = 1\n*.client.app[0].payload.size = 2MB\n"
PING = """
*.client.numApps = 2
*.client.app[1].typename = "Pinger"
*.client.app[1].interval = 20ms
*.client.app[1].duration = 500ms
"""
# 200 datagrams in 20 ms, into a tunnel that reads one every 10 ms.
BURST = """
*.k = 1
*.client.app[0].typename = "MessageClient"
*.server.app[0].typename = "MessageServer"
*.*.app[0].carrier.typename = "UdpCarrier"
*.client.app[0].payload.size = 1000B
*.client.app[0].payload.count = 200
*.client.app[0].payload.interval = 100us
*.client.tunnel[0].payload.readInterval = 10ms
**.tunnel[0].queueCapacity = 20
"""


def test_red_drops_before_the_queue_is_full_and_its_drops_are_counted(simulate):
    red = simulate(f"**.red.packetCapacity = 500\n{LONG_TRANSFER}{RED}")
    never_early = simulate(f"**.red.packetCapacity = 500\n**.red.wq = 0\n{LONG_TRANSFER}{RED}")
    assert red.received("bytesRead:sum") == 2000000
    assert red[TUNNEL, "queueLength:max"] < 100 < never_early[TUNNEL, "queueLength:max"]
    assert red.columns["tun_drops_layer1"] == red[TUNNEL, "queueDrops:count"] > 0


def test_priority_queue_lets_pings_overtake_a_transfer(simulate):
    def ping(queue):
        return simulate(LONG_TRANSFER + PING + queue)["client.app[1]", "rtt:median"]

    assert ping(PRIORITY) < ping("") / 3


@pytest.mark.parametrize(
    "queue",
    ["", '**.qdisc.typename = "DropHeadQueue"', '**.qdisc.typename = "PacketQueue"', RED, PRIORITY],
    ids=["tail", "head", "no dropper", "red", "priority"],
)
def test_every_packet_arrives_or_is_counted_as_dropped(simulate, queue):
    run = simulate(BURST + queue)
    assert 10 < run[TUNNEL, "queueLength:max"] <= 20
    assert run[TUNNEL, "queueDrops:count"] == 200 - run.received("bytesRead:count") > 170


def test_head_drop_keeps_the_newest_packets(simulate):
    def delay(queue):
        flood = "*.client.app[0].payload.count = 2000\n*.client.app[0].payload.interval = 1ms"
        return simulate(f'{flood}{BURST}**.qdisc.typename = "{queue}"').received("delay:mean")

    assert delay("DropHeadQueue") < delay("DropTailQueue") / 3


def test_queue_that_holds_packets_back_wakes_the_tunnel(simulate):
    run = simulate("""
        *.k = 1
        *.client.**.qdisc.typename = "GatingQueue"
        **.bitrate = 1Gbps
        **.qdisc.gate.initiallyOpen = false
        **.qdisc.gate.durations = [0.7s, 10000s]
        """)
    # The SYN would be repeated only after a second.
    assert 0.7 < run.received("transferTime:mean") + run[TUNNEL, "upAt:last"] < 0.9


def test_closing_a_tunnel_empties_its_queue(simulate):
    run = simulate(
        f"{BURST}*.client.tunnel[0].payload.duration = 50ms\n**.qdisc.queueLength.statistic-recording = true"
    )
    assert run[f"{TUNNEL}.txQueue.qdisc", "queueLength:max"] == 20
    assert run[f"{TUNNEL}.txQueue.qdisc", "queueLength:last"] == 0


@pytest.mark.parametrize(
    "setting", ["**.queue.packetCapacity = 1000", "**.packetCapacity = 1000", "*.client.**.dataCapacity = 5000B"]
)
def test_capacity_of_the_links_queues_leaves_the_tunnels_alone(simulate, setting):
    assert simulate(f"{BURST}{setting}")[TUNNEL, "queueLength:max"] == 20


def test_tunnel_without_a_queue_is_refused(refusal):
    assert "qdisc.typename must name a queue" in refusal('*.k = 1\n**.qdisc.typename = ""')
