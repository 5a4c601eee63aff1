"""RED, CoDel and FQ-CoDel, before a link, in a tunnel and before a shaper."""

import pytest

from traffic import GATEWAYS, PATH, RENO, UDP, applications, messages, transfer

LOADED = f"""{PATH}{RENO}
*.k = 0
*.hasRouter = true
*.datarate = 10Mbps
*.delay = 10ms
*.client.numApps = 2
*.client.app[0].typename = "BulkClient"
*.client.app[0].payload.duration = 4s
*.client.app[1].typename = "Pinger"
*.client.app[1].duration = 4s
*.server.numApps = 1
*.server.app[0].typename = "BulkServer"
"""
KINDS = ["red", "codel", "fq_codel"]
ECN = "**.tcp.ecn = true\n**.useEcn = true\n"


@pytest.mark.parametrize("kind", KINDS)
def test_the_links_queue_stays_short_and_the_link_full(simulate, kind):
    run = simulate(f'*.queueKind = "{kind}"', base=LOADED).columns
    assert run["loaded_rtt_ms"] < 35 < 80 < simulate(base=LOADED).columns["loaded_rtt_ms"]
    assert run["goodput_mbps"] > 8.5


@pytest.mark.parametrize("kind", KINDS)
def test_with_ecn_it_marks_and_nothing_is_sent_again(simulate, kind):
    settings = f'*.queueKind = "{kind}"\n*.routerQueueCapacity = 300\n'
    marking = simulate(settings + ECN, base=LOADED)
    assert marking.columns["retransmissions_app"] == 0 < simulate(settings, base=LOADED).columns["retransmissions_app"]
    assert marking["client.app[0].carrier", "markedWindows:count"] > 3


@pytest.mark.parametrize("kind", KINDS)
def test_a_tunnels_queue_takes_each_kind(simulate, kind):
    tunnel = '*.k = 1\n*.layers = "openvpn"\n*.hasRouter = false\n'
    run = simulate(f'{tunnel}**.tunnel[*].queueKind = "{kind}"', base=LOADED).columns
    assert run["loaded_rtt_ms"] < simulate(tunnel, base=LOADED).columns["loaded_rtt_ms"] / 2
    assert run["tun_drops_layer1"] > 0


@pytest.mark.parametrize(("k", "is_told_apart"), [(0, True), (1, False)])
def test_fq_codel_protects_a_flow_from_a_flood_unless_a_tunnel_hides_them(simulate, k, is_told_apart):
    flood = messages(UDP, size="1200B", interval="500us", duration="3s")
    thin = messages(UDP, size="200B", interval="exponential(20ms)", duration="3s")
    path = f'*.k = {k}\n*.layers = "dtls"\n*.hasRouter = true\n*.datarate = 10Mbps\n*.queueKind = "fq_codel"\n'
    run = simulate(path + applications([flood, thin], k=k), base=PATH)
    assert (run["server.app[1].payload", "delay:max"] < 0.005) == is_told_apart


def test_a_shaper_holds_hosts_behind_a_gateway_to_its_rate_and_its_queue_decides_their_delay(simulate):
    def shaped(kind):
        device = f'*.client.tun[0].shapedRate = 5Mbps\n*.client.tun[0].queueKind = "{kind}"\n*.layers = "esp"\n{RENO}'
        ping = '*.clientHost[0].numApps = 2\n*.clientHost[0].app[1].typename = "Pinger"\n'
        return simulate(device + ping + applications([transfer(duration="5s")], gateways=True), base=GATEWAYS).columns

    plain, managed = shaped("droptail"), shaped("fq_codel")
    assert plain["goodput_mbps"] == pytest.approx(5 * 1394 / 1446, rel=0.01)
    assert managed["loaded_rtt_ms"] < 5 < 100 < plain["loaded_rtt_ms"]


@pytest.mark.parametrize("network", ["GatewayToGateway", "WebAccess", "MobileAccess", "SshForwarding"])
def test_every_network_has_the_setting(simulate, network):
    settings = '*.queueKind = "codel"\n**.queue.marks.statistic-recording = true\n*.k = 1\nsim-time-limit = 0s'
    run = simulate(settings, base=f"\nnetwork = tunnelsim.networks.{network}\n")
    assert {("client.ppp[0].queue", "marks:count"), ("server.ppp[0].queue", "marks:count")} <= set(run.scalars)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('*.queueKind = "cake"', "must be one of droptail, red, codel, fq_codel"),
        ('**.tunnel[0].queueKind = "CoDel"', "must be one of droptail, red, codel, fq_codel"),
        ('*.queueKind = "codel"\n**.target = 0s', "target = 0s: must be from"),
        ("**.shapedRate = 0bps", "must be at least 1kbps"),
    ],
)
def test_bad_settings_are_refused(refusal, setting, message):
    assert message in refusal(setting)


def test_red_without_a_limit_is_refused(refusal):
    assert "RED needs a limit" in refusal('*.hasRouter = true\n*.queueKind = "red"\n*.routerQueueCapacity = -1')
