"""The shortcuts that packets take in Cmdenv change no result, even when what they have remembered changes."""

import pytest

from recordings import events_in, figures_in

# An event log turns the shortcuts off, and this one records nothing.
LONG_WAY = "record-eventlog = true\neventlog-recording-intervals = 1e5s..\n"
ROUTED = """
*.hasRouter = true
*.delay = 5ms
*.client.app[0].payload.size = 2MB
**.security.actsAsSocat = false
**.required = false
sim-time-limit = 3s
"""
NARROW = "*.router.ppp[1].ppp.mtu = 1000B\n"
SCRIPTS = {
    "the far end crashes": "<crash t='0.5' module='server'/><startup t='1' module='server'/>",
    "a router restarts": "<shutdown t='0.5' module='router'/><startup t='1' module='router'/>",
    "a cable is pulled": "<disconnect t='0.5' src-module='client' src-gate='pppg[0]'/>",
}
CHANGES = {
    "a narrow path": NARROW,
    "fragments at a router": NARROW + "**.ip.setsDontFragment = false\n**.pathMtuDiscovery = false",
    "a path MTU that expires": NARROW + "**.ip.pathMtuLifetime = 0.3s",
    "ECN marks": '*.queueKind = "codel"\n**.useEcn = true\n**.tcp.ecnWillingness = true',
    "cross traffic": "*.crossFlows = 2\n*.crossRate = 5Mbps",
    "a shaped link": "**.shaped = true",
    "computed checksums": '**.ip.checksumMode = "computed"',
    "IPv6": "*.outerIpVersion = 6\n*.innerIpVersion = 6",
} | {
    name: f'**.hasStatus = true\n*.hasScenario = true\n*.scenario.script = xml("<scenario>{script}</scenario>")'
    for name, script in SCRIPTS.items()
}


@pytest.fixture
def both_ways(simulate):
    """Like `simulate`, for a run that must record the same the long way."""

    def run(settings, **base):
        short, long = simulate(settings, **base), simulate(settings + LONG_WAY, **base)
        assert figures_in(short.sca) == figures_in(long.sca)
        assert events_in(short.output) < 0.9 * events_in(long.output)
        return short

    return run


@pytest.mark.parametrize("layers", ["tls", "dtls", "esp"])
@pytest.mark.parametrize("change", CHANGES)
def test_both_ways_give_the_same_figures(both_ways, request, change, layers):
    if change == "IPv6":
        request.getfixturevalue("require_ipv6")
    assert both_ways(f'*.layers = "{layers}"\n{CHANGES[change]}\n{ROUTED}').received("bytesRead:sum") > 100000


def test_a_listener_hears_of_every_packet(both_ways):
    """These are statistics of INET's own."""
    run = both_ways("*.k = 1\n**.ip.*.statistic-recording = true\n**.ppp[*].**.statistic-recording = true\n")
    assert run["client.ppp[0].queue", "incomingPackets:count"] > 200


@pytest.mark.parametrize("mode", ["object", "bytecount"])
def test_the_tags_on_the_data_reach_a_receiver_on_inets_own_tcp(both_ways, mode):
    settings = f"""
*.k = 0
*.*.numApps = 1
*.server.tcp.typename = "Tcp"
*.server.app[0].typename = "TcpSinkApp"
*.client.app[0].typename = "TcpSessionApp"
*.client.app[0].connectAddress = "server"
*.client.app[0].sendBytes = 0B
*.client.app[0].tClose = 4s
*.client.app[0].dataTransferMode = "{mode}"
*.client.app[0].sendScript = "1 20000{";1 700" * 20}"
"""
    run = both_ways(settings, base="\nnetwork = tunnelsim.networks.HostToHost\n")
    assert "server.app[0] endToEndDelay:histogram\nfield count 84\n" in run.sca


DIRECT = """
import inet.common.scenario.ScenarioManager;
import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import tunnelsim.nodes.Host;

network Direct
{
    submodules:
        configurator: Ipv4NetworkConfigurator;
        scenario: ScenarioManager;
        client: Host;
        server: Host;
    connections:
        client.pppg++ <--> ned.DatarateChannel { datarate = 10Mbps; } <--> server.pppg++;
}
"""
DATAGRAMS = """
network = Direct
sim-time-limit = 2s
**.required = false
*.*.numApps = 1
*.client.app[0].typename = "UdpBasicApp"
*.client.app[0].destAddresses = "server"
*.client.app[0].destPort = 5
*.client.app[0].messageLength = 1400B
*.client.app[0].sendInterval = 1ms
*.server.app[0].typename = "UdpSink"
*.server.app[0].localPort = 5
"""


def test_a_cable_that_is_pulled_in_the_middle_of_a_frame_carries_data_again(both_ways, tmp_path):
    (tmp_path / "Direct.ned").write_text(DIRECT)
    end = "src-module='client' src-gate='pppg[0]'"
    cable = "channel-type='ned.DatarateChannel'><param name='datarate' value='10Mbps'/>"
    script = (
        f"<disconnect t='0.5003' {end}/><connect t='1' {end} dest-module='server' dest-gate='pppg[0]' {cable}</connect>"
    )
    settings = f'*.scenario.script = xml("<scenario>{script}</scenario>")\n'
    run = both_ways(settings, base=f"\nned-path = {tmp_path}{DATAGRAMS}")
    frames_a_second = 10e6 / 8 / (1400 + 28 + 14)
    assert run["server.app[0]", "packetReceived:count"] == pytest.approx(1.5 * frames_a_second, abs=3)
