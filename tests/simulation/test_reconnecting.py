"""Tunnels that connect again, and hosts that go down and come back."""

import math

import pytest

from traffic import GATEWAYS, PATH
from tunnelsim.common.paths import ROOT
from tunnelsim.run.flows import flow_rows

STACKS = [
    "tls",
    "ssh",
    "ssh/sctp",
    "dtls",
    "dtls/sctp",
    "openvpn",
    "openvpn/tcp",
    "esp",
    "plain",
    "dtls tls",
    "tls esp",
]
PING = f"""{PATH}
*.delay = 10ms
*.client.numApps = 1
*.client.app[0].typename = "Pinger"
*.client.app[0].interval = 1s
*.client.app[0].startTime = 0.5s
*.client.app[0].duration = 200s
sim-time-limit = 250s
"""
PAGES = f"""{PATH}
*.datarate = 2Mbps
*.delay = 20ms
*.*.numApps = 1
*.client.app[0].typename = "WebClient"
*.client.app[0].payload.pages = 4
*.server.app[0].typename = "ReplyServer"
"""
CALL = f"""{PATH}
*.layers = "esp"
*.*.numApps = 1
*.client.app[0].typename = "VoiceClient"
*.server.app[0].typename = "VoiceServer"
"""
RECONNECT = "**.tunnel[*].reconnect = true\n"
CPU = "include {}/ini/cpu/epyc.ini\n"


def restart(host, how="crash", at=10, back=15):
    script = f"<{how} t='{at}' module='{host}'/><startup t='{back}' module='{host}'/>"
    return f'*.hasScenario = true\n*.scenario.script = xml("<scenario>{script}</scenario>")\n'


def unanswered(run):
    return run["client.app[0]", "requests:count"] - run["client.app[0]", "rtt:count"]


@pytest.mark.parametrize("layers", STACKS)
def test_any_tunnel_comes_back_after_its_gateway_has_crashed(simulate, layers):
    run = simulate(f'*.layers = "{layers}"\n{RECONNECT}{restart("server")}', base=PING)
    # Over datagrams, only the silence of a minute tells the client. Stateless layers need no new connection.
    silent = {"dtls": (59, 64), "openvpn": (59, 64), "esp": (59, 64), "dtls tls": (59, 75), "tls esp": (59, 64)}
    least, most = silent.get(layers, (5, 12))
    assert least <= unanswered(run) <= most
    assert (run.columns["reconnects"] > 0) == (layers != "plain")


@pytest.mark.parametrize("layers", STACKS)
def test_a_gateway_that_shuts_down_says_so_and_nobody_waits_for_a_silence(simulate, layers):
    run = simulate(f'*.layers = "{layers}"\n{RECONNECT}{restart("server", "shutdown")}', base=PING)
    assert 5 <= unanswered(run) <= 14


@pytest.mark.parametrize("how", ["crash", "shutdown"])
@pytest.mark.parametrize("layers", ["tls", "ssh/sctp", "openvpn", "dtls esp"])
def test_a_client_connects_when_it_has_started_again(simulate, layers, how):
    run = simulate(f'*.layers = "{layers}"\n**.hasStatus = true\n{RECONNECT}{restart("client", how)}', base=PING)
    # An inner layer's first message finds the outer one down, and IKE sends it again only after 4 s.
    assert 5 <= unanswered(run) <= (9 if layers == "dtls esp" else 7)


@pytest.mark.parametrize(
    ("layers", "comes_back"),
    [("tls", False), ("ssh", False), ("dtls", False), ("openvpn", True), ("openvpn/tcp", True), ("esp", True)],
)
def test_by_default_a_tunnel_does_what_its_program_does(simulate, layers, comes_back):
    run = simulate(f'*.layers = "{layers}"\n{restart("server", "shutdown")}', base=PING)
    assert unanswered(run) <= 14 if comes_back else unanswered(run) >= 189


def test_openvpn_without_its_keepalive_does_not_notice_a_crash(simulate):
    assert unanswered(simulate(f'*.layers = "openvpn"\n{restart("server")}', base=PING)) >= 189


@pytest.mark.parametrize("layers", ["tls", "dtls", "ssh"])
def test_an_idle_tunnel_stays_up_on_its_probes(simulate, layers):
    run = simulate(f'*.layers = "{layers}"\n{RECONNECT}*.client.numApps = 0\n**.capturePackets = true', base=PING)
    assert run.columns["reconnects"] == 0
    assert run["server.tunnel[0].security", "dataBytesSent:count"] == 24  # one answer for each 10 s


def test_attempts_slow_down_from_the_fifth_on(simulate):
    # The server refuses from 5 s on. The attempts come at 6 to 10 s, and then 2, 4, 8, 16, 32 and 64 s apart.
    settings = f"{RECONNECT}*.server.tunnel[0].payload.duration = 5s\n**.failedAt.result-recording-modes = +count"
    assert simulate(settings, base=PING)["client.tunnel[0].payload", "failedAt:count"] == 11


@pytest.mark.parametrize("has_cpu", [False, True])
@pytest.mark.parametrize("layers", ["tls", "ssh/sctp", "dtls", "openvpn/tcp", "esp"])
def test_a_transfer_between_other_hosts_outlives_a_gateways_crash(simulate, layers, has_cpu):
    run = simulate(
        f"""
*.layers = "{layers}"
*.delay = 10ms
*.*Host[0].numApps = 1
*.clientHost[0].app[0].typename = "BulkServer"
*.serverHost[0].app[0].typename = "BulkClient"
*.serverHost[0].app[0].payload.size = 5MB
{RECONNECT}{restart("server", at=1.5, back=3)}{CPU.format(ROOT) * has_cpu}""",
        base=GATEWAYS,
    )
    assert run.columns["completed"] == 1
    assert run.columns["stall_s"] > 1.5


def test_a_crash_ends_the_connections_of_the_hosts_own_applications(simulate):
    run = simulate(f"*.client.app[0].payload.size = 20MB\n{RECONNECT}{restart('server', at=1, back=2)}")
    assert run.columns["completed"] == 0
    assert 2 < run.columns["gave_up_app_s"] < 10
    assert run.columns["gave_up_layer1_s"] > 2  # the client learns of it from a reset


@pytest.mark.parametrize("host", ["client", "router", "farRouter", "server"])
def test_a_node_has_its_routes_again_after_a_crash(simulate, host):
    run = simulate(f'*.layers = "esp"\n**.keying = "static"\n*.hasRouter = true\n{restart(host)}', base=PING)
    assert 5 <= unanswered(run) <= 6


def test_a_tunnel_without_a_connection_neither_gives_up_nor_reconnects(simulate):
    run = simulate(f'*.layers = "plain"\n{RECONNECT}*.outageStart = 5s\n*.outageDuration = 150s', base=PING)
    assert run.columns["reconnects"] == 0
    assert math.isnan(run.columns["gave_up_layer1_s"])
    assert unanswered(run) == 150


@pytest.mark.parametrize(("host", "begun", "completed"), [("client", 2, 1), ("server", 4, 3)])
def test_a_browser_ends_with_its_host_and_outlasts_its_server(simulate, host, begun, completed):
    run = simulate(f"{RECONNECT}{restart(host, at=3.5, back=5)}", base=PAGES)
    assert [row["kind"] for row in flow_rows(run.scalars)].count("page") == begun
    assert run.columns["completed"] == completed


@pytest.mark.parametrize("host", ["client", "server"])
def test_a_call_ends_with_the_crash_of_either_end(simulate, host):
    run = simulate(restart(host, at=3, back=4), base=CALL)
    assert run["server.app[0].payload", "delay:count"] == pytest.approx(150, abs=2)
    assert run.columns["mos"] < 1.5


def test_a_session_that_forwards_ports_reconnects(forward):
    later = '*.client.app[0].payload.startTime = 30s\n*.carrier = "tcp"\n' + restart("server", "shutdown")
    probe = "*.channels = 2\n*.client.app[1].payload.startTime = 20s\n**.app[*].payload.required = false\n"
    run = forward(f"**.reconnect = true\n{probe}{later}")
    assert run.columns["reconnects"] == 1
    assert run["server.app[0].payload", "bytesRead:count"] == 300
    assert forward(probe + later)["server.app[0].payload", "bytesRead:count"] == 0


def test_a_silence_limit_below_the_probes_interval_is_refused(refusal):
    assert "must be above probeInterval" in refusal(f"{RECONNECT}**.silenceLimit = 5s")
