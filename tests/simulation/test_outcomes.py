"""A run measures what was asked, or fails and says why."""

import math

import pandas as pd
import pytest

from traffic import GATEWAYS, PATH, applications, call, messages, stock, stock_exchange, stock_transfer, transfer

MOBILE = "network = tunnelsim.networks.MobileAccess\n"
STOCK = '*.client.app[0].typename = "TcpSessionApp"\n*.server.app[0].typename = "TcpSinkApp"\n'
PING = '*.client.app[0].typename = "Pinger"\n'
SLOW = "*.k = 0\n*.datarate = 2kbps\n"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (f"{MOBILE}*.k = 2\n*.lossRate = 1", "client.tunnel[0] never came up, and gave up at 483 s"),
        ("*.k = 2\n*.server.tunnel[1].port = 9", "client.tunnel[1] never came up, and gave up at 0.0"),
        ("*.delay = 1s\nsim-time-limit = 3s", "client.tunnel[0] never came up by the sim-time-limit of 3 s"),
        ("*.client.app[0].port = 9", "client.app[0] never connected, and gave up at 0.001"),
        (f'{STOCK}**.connectAddress = "10.1.1.1"\n**.connectPort = 9', "never connected, and gave up at 1.0"),
        (
            f'{MOBILE}*.layers = "esp"\n**.keying = "static"\n*.hasNat = true',
            "never connected, and gave up at 135.168 s: TCP timed out",
        ),
        ("*.client.app[0].port = 9\n*.delay = 5ms\n*.lossRate = 0.4", "TCP connection refused"),
        (f'{STOCK}**.connectAddress = "10.1.1.1"\n**.tOpen = 9s\nsim-time-limit = 5s', "it had not begun"),
        ("sim-time-limit = 0.1s", "client.app[0] was not finished by the sim-time-limit of 0.1 s"),
        (f"{PING}**.app[0].duration = 20s\nsim-time-limit = 5s", "was not finished by the sim-time-limit of 5 s"),
        ("**.app[0].payload.startTime = 9s\nsim-time-limit = 5s", "it had not begun"),
        ("**.pauseDuration = inf s", "was not finished, and the run stopped waiting at 72"),
        ('*.layers = "esp"\n*.k = 12\n**.ppp.mtu = 576B', "Use fewer layers or a larger MTU"),
    ],
)
def test_a_run_that_missed_its_load_fails_with_the_cause(refusal, settings, cause):
    assert cause in refusal(settings)


def test_a_receivers_measurement_is_not_cut_short_either(refusal):
    flows = applications([messages(receiver={"duration": "5s"})])
    assert "not finished by the sim-time-limit of 1 s" in refusal(f"{flows}sim-time-limit = 1s", base=PATH)


def test_a_server_that_cannot_know_its_client_fails(refusal):
    message = refusal('*.layers = "plain"\n' + applications(down=[call(count=9)]), base=PATH)
    assert "server.tunnel[0] never came up, and dropped what was sent into it" in message


def test_data_that_reaches_nobody_fails(refusal, forwarding_refusal):
    assert "client.app[0] reached no receiver" in forwarding_refusal("*.server.app[0].port = 9")
    flows = applications([call(count=9)])
    assert "client.app[0] reached no receiver" in refusal(f"*.server.app[0].port = 9\n{flows}", base=PATH)


def test_a_stock_transfer_that_hangs_fails(refusal):
    hanging = "**.autoRead = false\n**.readSize = 1kB\n**.readDelay = 1e6s\n"
    message = refusal(hanging + applications([stock_transfer("1MB")]), base=PATH)
    assert "client.app[0] was not finished, and the run stopped waiting" in message


def test_giving_up_excuses_no_load_that_the_limit_cuts_off(refusal):
    flows = applications([transfer(size="1MB"), transfer(size="1MB", startTime="500s")], k=0)
    outage = "*.k = 0\n*.outageDuration = 100s\nsim-time-limit = 200s\n"
    assert "client.app[1] was not finished" in refusal(outage + flows, base=PATH)


def test_a_stock_application_need_not_be_required_either(simulate):
    row = simulate(f'{STOCK}**.connectAddress = "10.1.1.1"\n**.connectPort = 9\n**.required = false').columns
    assert row["gave_up_app_s"] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("flow", "size"),
    [
        (stock("TcpSessionApp", "TcpSinkApp", sendBytes="0B", sendScript='"1 1000; 8000 1000"', tClose="9000s"), 2000),
        (stock_exchange(100, "1kB", "100s"), 100 * 200),
    ],
    ids=["script", "session"],
)
def test_a_run_waits_for_a_stock_applications_later_work(simulate, flow, size):
    run = simulate(applications([flow]), base=PATH)
    assert run["server.app[0]", "packetReceived:sum(packetBytes)"] == size
    assert run.columns["completed"] == 1


def test_an_ssh_session_that_never_opens_fails(forwarding_refusal):
    assert "client.ssh never came up" in forwarding_refusal("*.server.ssh.port = 2222")


@pytest.mark.parametrize("start", ["0s", "0.05s"], ids=["while it connects", "once it is open"])
def test_giving_up_in_an_outage_is_a_result(simulate, start):
    row = simulate(f"*.k = 0\n*.outageStart = {start}\n*.outageDuration = inf s").columns
    assert row["completed"] == 0
    assert row["gave_up_app_s"] >= 131
    assert row["goodput_mbps"] < 0.01
    assert math.isnan(row["transfer_s"])
    assert math.isnan(row["stall_s"])


def test_a_server_that_gives_up_ends_its_clients_wait(simulate):
    page = "**.page = [{objects: 1, size: 2MB}]\n*.k = 0\n*.hasProxy = false\n"
    outage = "*.outageStart = 0.5s\n*.outageDuration = inf s"
    row = simulate(page + outage, base="\nnetwork = tunnelsim.networks.WebAccess\n").columns
    assert row["completed"] == 0
    assert row["gave_up_app_s"] > 900


def test_what_is_not_required_may_stay_down(simulate):
    row = simulate(f"{MOBILE}*.k = 1\n*.lossRate = 1\n**.required = false").columns
    assert (row["completed"], row["gave_up_layer1_s"]) == (0, 483)
    assert math.isnan(row["setup_s"])


def test_a_time_limit_is_the_end_of_a_load_that_has_none(simulate):
    ping = '*.client.numApps = 2\n*.client.app[1].typename = "Pinger"\n'
    row = simulate(f"{ping}**.payload.size = -1B\nsim-time-limit = 2s").columns
    assert row["goodput_mbps"] == pytest.approx(18.2, rel=0.01)


@pytest.mark.parametrize(
    ("flow", "seconds"),
    [(transfer(size="3MB"), 12550), (stock_transfer("3MB"), 12550), (transfer(size="1kB", startTime="20000s"), 5)],
    ids=["slow", "stock", "late"],
)
def test_a_run_lasts_as_long_as_its_load(simulate, flow, seconds):
    row = simulate(SLOW + applications([flow], k=0), base=PATH).columns
    assert (row["completed"], row["transfer_s"]) == pytest.approx((1, seconds), rel=0.1)


def test_heartbeats_do_not_keep_a_run_going_beyond_its_load(simulate):
    flows = applications([call(interval="10s", duration="20000s")])
    run = simulate(f'*.layers = "dtls"\n**.heartbeatInterval = 5s\n{flows}', base=PATH)
    assert run.received("bytesRead:count") == 2000
    assert run["client.tunnel[0].security", "lastHeartbeatAt:last"] == pytest.approx(20000, abs=100)


@pytest.mark.parametrize(
    ("settings", "base", "address"),
    [
        (f'{STOCK}**.connectAddress = "server"\n*.k = 2', None, '"10.2.1.1"'),
        ('*.client.app[0].remoteAddress = "server"', None, '"10.1.1.1"'),
        ('*.client.app[0].typename = "PingApp"\n**.destAddr = "server(ipv4)"', None, '"10.1.1.1"'),
        (f'{MOBILE}*.k = 1\n{PING}*.client.app[0].remoteAddress = "server"', None, '"10.1.1.1"'),
        (
            '*.server.app[0].typename = "UdpBasicApp"\n**.destAddresses = "client"\n**.destPort = 9\n'
            "**.messageLength = 9B\n**.sendInterval = 1s",
            None,
            '"10.1.1.2"',
        ),
        (
            '*.clientHost[0].app[0].remoteAddress = "server"',
            GATEWAYS + applications([transfer()], gateways=True),
            '"10.1.1.1"',
        ),
        ('*.client.app[0].remoteAddress = "server"', "\nnetwork = tunnelsim.networks.SshForwarding\n", '"127.0.0.1"'),
    ],
)
def test_a_name_that_leads_around_the_tunnel_is_refused_with_the_address_inside(refusal, settings, base, address):
    message = refusal(settings, base) if base else refusal(settings)
    assert f"leads around the tunnel. To go through it, use {address}" in message


@pytest.mark.parametrize("address", ['"server%ppp0"', '"192.168.0.2"', '"server"\n*.k = 0'])
def test_an_explicit_address_may_go_around(simulate, address):
    run = simulate(f"{STOCK}**.connectAddress = {address}")
    assert run.columns["forward_wire_per_payload"] == pytest.approx(1514 / 1448, rel=0.002)


ROAM = """
import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import tunnelsim.nodes.*;
network Roam {
    submodules:
        configurator: Ipv4NetworkConfigurator {
            config = xml("<config><interface hosts='**' address='192.168.x.x' netmask='255.255.255.0'/></config>");
        }
        client: RoamingHost { role = "client"; layers = "dtls"; peerAddress = "server%ppp0"; }
        wlan: Link { datarate = 20Mbps; delay = 10ms; }
        cellular: Link { datarate = 10Mbps; delay = 30ms; }
        hotspot: Middlebox;
        tower: Middlebox;
        core: Middlebox;
        server: TunnelHost { role = "server"; layers = "dtls"; }
    connections:
        client.pppg++ <--> wlan.a; wlan.b <--> hotspot.pppg++;
        client.pppg++ <--> cellular.a; cellular.b <--> tower.pppg++;
        hotspot.pppg++ <--> { datarate = 1Gbps; } <--> core.pppg++;
        tower.pppg++ <--> { datarate = 1Gbps; } <--> core.pppg++;
        core.pppg++ <--> { datarate = 1Gbps; } <--> server.pppg++;
}
"""


@pytest.mark.parametrize("optimized", ["true", "false"])
def test_a_client_roams_where_the_configurator_computes_the_routes(simulate, tmp_path, optimized):
    (tmp_path / "Roam.ned").write_text(ROAM)
    run = simulate(
        f"""*.configurator.optimizeRoutes = {optimized}
**.security.mobility = true
*.client.roaming.interfaces = "wlan cellular"
*.client.roaming.schedule = [{{at: 5s, down: "wlan"}}, {{at: 10s, up: "wlan"}}]
*.client.numApps = 1
{PING}*.client.app[0].remoteAddress = "10.1.1.1"
*.client.app[0].startAfter = "^.tunnel[0]"
*.client.app[0].duration = 20s
""",
        base=f"\nnetwork = Roam\nned-path = {tmp_path}\n",
    )
    assert run["client.roaming", "handovers:count"] == 2
    assert run["client.app[0]", "rtt:count"] == pytest.approx(200 - 10, abs=2)  # the second until the host notices


@pytest.mark.parametrize(
    ("setting", "window"), [("windowScalingSupport = false", 65535), ("windowScalingFactor = 1", 131070)]
)
def test_the_window_is_as_large_as_its_scaling_allows(simulate, setting, window):
    row = simulate(f"*.k = 0\n*.delay = 50ms\n**.payload.size = 10MB\n**.tcp.{setting}").columns
    assert row["goodput_mbps"] == pytest.approx(8e-6 * window / 0.1, rel=0.08)


def test_ssh_forwards_without_window_scaling(forward):
    forward('*.carrier = "tcp"\n**.tcp.windowScalingSupport = false').assert_intact(300)


def test_no_other_link_caps_a_fast_cable(simulate):
    fast = "*.k = 1\n*.numHosts = 1\n*.cable.datarate = 5Gbps\n**.queue.packetCapacity = 10000\n"
    row = simulate(fast + applications([transfer(size="10MB")], gateways=True), base=f"\n{MOBILE}").columns
    assert row["goodput_mbps"] > 4000


@pytest.mark.parametrize("network", ["", f"{MOBILE}*.hasAdversary = true"])
def test_applications_for_every_node_mean_the_hosts(simulate, network):
    row = simulate(f"{network}\n*.k = 1\n*.hasRouter = true\n*.*.numApps = 1").columns
    assert row["completed"] == 1


@pytest.mark.parametrize(("layers", "k"), [("tls", 8), ("ssh/sctp", 8), ("dtls", 16), ("esp", 16), ("tls dtls", 16)])
def test_the_deepest_stack_carries_a_transfer(simulate, layers, k):
    settings = f'*.layers = "{layers}"\n*.k = {k}\n*.delay = 5ms\n**.payload.size = 100kB\nsim-time-limit = 300s'
    assert simulate(settings).columns["completed"] == 1


@pytest.fixture
def study_rows(tunnelsim, simulator, tmp_path):
    def run(study, *settings):
        options = [part for setting in settings for part in ("--set", setting)]
        process = tunnelsim("run", study, *options, "--repeat", 1, "--out", tmp_path)
        assert process.returncode == 0, process.stdout + process.stderr
        return pd.read_csv(tmp_path / study / "runs.csv")

    return run


def test_the_testbeds_time_for_a_packet_caps_no_faster_link(study_rows):
    point = ("k=1", "loss_pct=0", "duration_s=0.3")
    rows = study_rows("nested-depth", "rate_mbps=20,1000", *point)
    assert list(rows["read_us"]) == [33, 0]
    assert rows["goodput_mbps"][1] == pytest.approx(900, rel=0.02)
    capped = study_rows("nested-depth", "rate_mbps=1000", "read_us=33", *point)
    assert capped["goodput_mbps"][0] == pytest.approx(8 * 1448 / 33, rel=0.03)


def test_a_search_finds_a_path_of_jumbo_frames(study_rows):
    rows = study_rows("dtls-pmtu", "path_mtu=9000", "reverse_mtu=1500,9000", "icmp=delivered")
    assert (list(rows["found_mtu"]), list(rows["found_reverse_mtu"])) == ([9000, 9000], [1500, 9000])
    assert list(rows["tunnel_mtu"]) == [9000 - 28 - 13 - 16 - 4] * 2
