"""OpenVPN's keep-alive, renegotiation, tls-crypt, fragment and TAP device."""

import csv

import pytest

from measuring import write_study
from traffic import GATEWAYS, PATH
from tunnelsim.common.paths import ROOT
from tunnelsim.measure.survey import survey_plan
from tunnelsim.study.plan import Request, plan_study
from tunnelsim.study.study import find_study

CLIENT, SERVER, PINGER = "client.tunnel[0].security", "server.tunnel[0].security", "client.app[0]"
OPENVPN = '*.layers = "openvpn"\n'
TAP = '**.security.device = "tap"\n'
EVERYTHING = f"""{TAP}**.security.tlsCrypt = true
**.security.keepalive = true
**.security.renegotiateAfter = 1s
sim-time-limit = 60s
"""
PING = f"""{PATH}{OPENVPN}
*.delay = 20ms
*.client.numApps = 1
*.client.app[0].typename = "Pinger"
*.client.app[0].startTime = 0.5s
*.client.app[0].interval = 1s
"""
CRASH = """*.hasScenario = true
*.scenario.script = xml("<scenario><crash t='10' module='server'/><startup t='15' module='server'/></scenario>")
"""


def unanswered(run):
    return run[PINGER, "requests:count"] - run[PINGER, "rtt:count"]


def measured_time(timer):
    with (ROOT / "measured/openvpn_timers.csv").open() as table:
        return next(float(row["seconds"]) for row in csv.DictReader(table) if row["timer"] == timer)


def test_both_ends_of_an_idle_tunnel_ping_every_ten_seconds(simulate):
    idle = "*.client.app[0].interval = 105s\n*.client.app[0].duration = 106s\nsim-time-limit = 110s\n"
    assert simulate(idle, base=PING)[CLIENT, "pings:count"] == 0
    run = simulate(f"{idle}**.keepalive = true", base=PING)
    for end in (CLIENT, SERVER):
        assert (run[end, "pings:count"], run[end, "pingRestarts:count"]) == (10, 0)
        assert run[end, "dataBytesSent:sum"] == 10 * 40 + 2 * 108


def test_a_client_restarts_after_the_measured_silence(simulate):
    outage = "*.outageStart = 10s\n*.client.app[0].duration = 90s\n**.keepalive = true\n"
    assert simulate(f"{outage}*.outageDuration = 55s", base=PING)[CLIENT, "pingRestarts:count"] == 0
    run = simulate(f"{outage}*.outageDuration = 60.2s", base=PING)
    last_heard, handshake_until_open = 10.54, 1
    restarted = run["client.tunnel[0].payload", "upAt:last"] - handshake_until_open
    assert restarted - last_heard == pytest.approx(measured_time("silence_until_reset"), abs=1.25)


@pytest.mark.parametrize(("layers", "least", "most"), [("openvpn", 59, 63), ("openvpn/tcp", 5, 12)])
def test_keepalive_brings_a_tunnel_back_after_a_crash(simulate, layers, least, most):
    run = simulate(f'*.layers = "{layers}"\n{CRASH}**.keepalive = true\n**.app[0].duration = 100s', base=PING)
    assert least <= unanswered(run) <= most
    assert run.columns["reconnects"] == 1


def test_the_attempt_after_a_failed_renegotiation_reaches_a_restarted_server(simulate):
    keys = "*.client.**.renegotiateAfter = 12s\n**.handshakeWindow = 10s\n**.app[0].duration = 100s\n"
    run = simulate(f'*.layers = "openvpn"\n{CRASH}{keys}sim-time-limit = 110s', base=PING)
    assert 12 <= unanswered(run) <= 20


def test_a_server_that_restarts_alone_is_lost_to_its_client(simulate):
    late = "*.client.app[0].startTime = 10s\n*.server.**.pingRestart = 5s\nsim-time-limit = 30s\n**.required = false\n"
    assert simulate(late, base=PING)[PINGER, "rtt:count"] == 0
    assert simulate(f"{late}*.client.**.ping = 2s", base=PING)[PINGER, "rtt:count"] == 10


@pytest.mark.parametrize(("ping", "mappings"), [("0s", 2), ("10s", 1)])
def test_pings_keep_the_mapping_of_a_nat(simulate, ping, mappings):
    settings = f"""network = tunnelsim.networks.MobileAccess
        *.hasNat = true
        **.nat.idleTimeout = 30s
        **.security.ping = {ping}
        *.client.app[0].interval = 100s
        *.client.app[0].duration = 101s
        sim-time-limit = 110s
        **.required = false"""
    run = simulate("\n".join(line.strip() for line in settings.splitlines()), base=PING)
    assert run["access.nat", "mappings:count"] == mappings
    assert run[PINGER, "rtt:count"] == 3 - mappings  # the server does not follow the client to a new port


@pytest.mark.parametrize("layers", ["openvpn", "openvpn/tcp"])
def test_by_default_the_key_is_renewed_every_hour_and_nothing_is_lost(simulate, layers):
    run = simulate(f'*.layers = "{layers}"\n**.app[0].interval = 20s\n**.app[0].duration = 7300s', base=PING)
    assert (run[CLIENT, "renegotiationTime:count"], unanswered(run), run.columns["reconnects"]) == (2, 0, 0)
    assert run[CLIENT, "handshakeTime:count"] == 1


def test_the_idle_hours_after_a_load_have_no_renegotiation(simulate):
    assert simulate(OPENVPN)[CLIENT, "renegotiationTime:count"] == 0


def test_without_a_transition_window_data_is_lost_during_a_renegotiation(simulate):
    often = "*.client.**.renegotiateAfter = 4s\n**.app[0].interval = 10ms\nsim-time-limit = 12s\n"
    assert unanswered(simulate(often, base=PING)) == 0
    run = simulate(f"{often}**.transitionWindow = 0s", base=PING)
    assert run[CLIENT, "renegotiationTime:mean"] == pytest.approx(3 * 0.04, abs=0.005)
    assert unanswered(run) == run[CLIENT, "keyDrops:count"] + run[SERVER, "keyDrops:count"]
    # Twice, the client has no key for three round trips, and the replies of the round trip before them find none.
    assert unanswered(run) == pytest.approx(2 * (12 + 4), abs=2)


@pytest.mark.parametrize("limit", ["renegotiateBytes = 100kB", "renegotiatePackets = 100"])
def test_a_limit_renews_the_key_during_a_transfer(simulate, limit):
    run = simulate(f"{OPENVPN}*.delay = 5ms\n*.client.**.{limit}")
    assert run[CLIENT, "renegotiationTime:count"] >= 1
    assert (run.columns["completed"], run[SERVER, "keyDrops:count"]) == (1, 0)


def test_a_renegotiation_on_a_slow_cpu_delays_data(simulate):
    slow = "**.app[0].interval = 1ms\n**.app[0].duration = 4s\nsim-time-limit = 6s\n"
    slow += f"include {ROOT}/ini/cpu/cortex-a9.ini\n"
    usual, renewing = (simulate(f"**.renegotiateAfter = {age}\n{slow}", base=PING) for age in ("0s", "4s"))
    assert renewing[PINGER, "rtt:max"] > usual[PINGER, "rtt:max"] + 0.005  # a signature with RSA


@pytest.mark.parametrize(("fragment", "replies"), [("0B", 0), ("1300B", 10)])
def test_fragment_gets_full_packets_past_a_firewall(simulate, fragment, replies):
    full = "*.dropsFragments = true\n**.app[0].size = 1472B\nsim-time-limit = 20s\n"
    run = simulate(f"{full}**.security.fragment = {fragment}", base=PING)
    assert run[PINGER, "rtt:count"] == replies
    assert run[CLIENT, "dataBytesSent:sum"] == 10 * (780 + 776 if replies else 1524)


def test_a_lost_fragment_loses_its_packet(simulate):
    lossy = "*.link.**.forward.lossRate = 0.05\n**.app[0].size = 1472B\n**.app[0].interval = 10ms\n"
    run = simulate(f"{lossy}**.security.fragment = 500B", base=PING)
    assert unanswered(run) == pytest.approx(1000 * (1 - 0.95**4), abs=40)


@pytest.mark.parametrize(
    ("settings", "longest"),
    [(TAP, 1368 + 40 + 14 + 24), ("**.fragment = 1300B", 1300 - 28), (f"{TAP}**.mssfix = 0B", 1500 + 14 + 24)],
)
def test_segments_have_the_size_that_mssfix_leaves(simulate, settings, longest):
    run = simulate(f"{OPENVPN}{settings}\n**.dataBytesSent.result-recording-modes = +max")
    assert (run[CLIENT, "dataBytesSent:max"], run.columns["completed"]) == (longest, 1)


@pytest.mark.parametrize(("version", "request_bytes", "ping_bytes"), [(4, 66, 122), (6, 110, 142)])
def test_the_first_packet_through_a_tap_device_waits_for_the_address(
    simulate, request, version, request_bytes, ping_bytes
):
    if version == 6:
        request.getfixturevalue("require_ipv6")
    run = simulate(f"{TAP}*.innerIpVersion = {version}\n**.app[0].duration = 4s\nsim-time-limit = 6s", base=PING)
    assert (run[PINGER, "rtt:max"], run[PINGER, "rtt:median"]) == pytest.approx((0.08, 0.04), abs=0.001)
    assert run[CLIENT, "dataBytesSent:sum"] == request_bytes + 4 * ping_bytes
    assert (run[CLIENT, "neighbourRequests:count"], run[SERVER, "neighbourRequests:count"]) == (1, 0)


@pytest.mark.parametrize(("offset_s", "checks"), [(-0.3, 0), (0.3, 1)])
def test_the_server_checks_the_address_at_the_measured_time(simulate, offset_s, checks):
    first_ping_s = 1.5
    limit = f"sim-time-limit = {first_ping_s + measured_time('first_address_check') + offset_s}s\n**.required = false"
    assert simulate(f"{TAP}{limit}", base=PING)[SERVER, "neighbourRequests:count"] == checks


def test_tcp_spares_its_sender_the_checks_of_the_address(simulate):
    run = simulate(f"{OPENVPN}{TAP}*.datarate = 200kbps\n*.client.app[*].payload.size = 2500000B")
    assert run[CLIENT, "neighbourRequests:count"] == 1 < run[SERVER, "neighbourRequests:count"]


def test_a_tap_device_drops_packets_while_nobody_tells_the_address_and_then_recovers(simulate):
    run = simulate(f"{TAP}*.outageStart = 0s\n*.outageDuration = 4s\n**.app[0].interval = 700ms", base=PING)
    assert unanswered(run) == run[CLIENT, "neighbourDrops:count"] == 5


@pytest.mark.parametrize("layers", ["openvpn", "openvpn/tcp", "openvpn openvpn", "esp openvpn tls"])
def test_all_options_work_together_under_loss(simulate, layers):
    fragment = "**.security.fragment = 700B\n" * ("tcp" not in layers)
    path = f'*.layers = "{layers}"\n*.datarate = 1Mbps\n*.delay = 5ms\n*.lossRate = 0.01\n'
    run = simulate(f"{path}{EVERYTHING}{fragment}")
    assert run.columns["completed"] == 1
    assert run.total(r"client\.tunnel\[\d\]\.security", "renegotiationTime:count") >= 1


def test_a_tap_device_carries_the_hosts_behind_gateways(simulate):
    transfer = """*.*Host[0].numApps = 1
*.clientHost[0].app[0].typename = "BulkClient"
*.clientHost[0].app[0].payload.size = 100000B
*.serverHost[0].app[0].typename = "BulkServer"
"""
    run = simulate(f"{OPENVPN}{TAP}{transfer}", base=GATEWAYS)
    assert (run.columns["completed"], run[CLIENT, "neighbourRequests:count"]) == (1, 1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('*.layers = "openvpn/tcp"\n**.fragment = 1300B', "only over UDP"),
        ("**.fragment = 100B", "256"),
        ("**.security.ping = 0.5s", "must be 0s, which is off, or between 1s"),
        ("**.renegotiateAfter = -1s", "renegotiateAfter"),
        ("**.renegotiateBytes = -1B", "renegotiateBytes"),
        ("**.transitionWindow = -1s", "transitionWindow"),
        ("*.client.**.tlsCrypt = true", "tlsCrypt"),
        ("*.client.**.fragment = 1300B", ", fragment"),
        ('*.server.**.security.device = "tap"', "a TAP device"),
        (f'*.k = 0\n**.app[0].security.typename = "OpenVpn"\n{TAP}', "outside a tunnel"),
    ],
)
def test_bad_settings_are_refused(refusal, settings, message):
    assert message in refusal(f"{settings}\n{OPENVPN}")


@pytest.fixture
def survey(simulator, tmp_path):
    def look(settings):
        plan = plan_study(simulator, find_study(str(write_study(tmp_path, f"{settings}\n{OPENVPN}"))), Request())
        return survey_plan(plan, 1, lambda done, total: None)

    return look


def test_measure_passes_every_option_on(survey):
    limits = "**.renegotiateBytes = 1MB\n**.renegotiatePackets = 7\n**.transitionWindow = 0s\n**.fragment = 1300B"
    [translation] = survey(f"{EVERYTHING}{limits}").translated.values()
    end = translation.experiment.layers[0].ends["client"]
    command = f"{' '.join(end.command)} "
    options = ["tls-crypt", "ping 10", "ping-restart 60", "reneg-sec 1", "reneg-bytes 1000000", "reneg-pkts 7"]
    options += ["tran-window 0", "fragment 1300", "dev-type tap"]
    assert [option for option in options if f"--{option} " not in command] == []
    assert "tuntap add tun1 mode tap" in end.ip


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("**.security.ping = 1.5s", "takes only a whole number"),
        ("**.renegotiateBytes = 4GB", "below 2^31"),
        ('*.layers = "openvpn/tcp"\n**.keepalive = true', "first TCP connection"),
    ],
)
def test_measure_refuses_what_the_real_program_cannot_take(survey, settings, message):
    [reasons] = survey(settings).refused.values()
    assert message in " ".join(reasons)
