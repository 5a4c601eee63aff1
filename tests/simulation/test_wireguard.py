"""The layers wireguard and plain/tcp."""

import pytest

from traffic import PATH, UDP, applications, call, messages
from tunnelsim.common.paths import ROOT

WIREGUARD = '*.layers = "wireguard"\n'
CLIENT, SERVER = "client.tunnel[0].security", "server.tunnel[0].security"
MOBILE = "\nnetwork = tunnelsim.networks.MobileAccess\n"
CPU = f"include {ROOT}/ini/cpu/epyc.ini"


def test_it_is_up_after_one_round_trip_with_wg_quicks_mtu(simulate):
    run = simulate(f"{WIREGUARD}*.delay = 20ms")
    assert run.columns["setup_s"] == pytest.approx(0.04, abs=0.001)
    assert (run[CLIENT, "handshakeBytesSent:sum"], run[SERVER, "handshakeBytesSent:sum"]) == (148, 92)
    assert run["client.tunnel[0].payload", "mtu:last"] == 1420
    assert run[CLIENT, "dataBytesSent:max"] == 1420 + 32


@pytest.mark.parametrize(
    ("size", "mtu", "expected"), [(100, 1500, 128 + 32), (1365, 1500, 1408 + 32), (1365, 1400, 1400 + 32)]
)
def test_a_packet_is_padded_to_16_bytes_or_to_the_mtu(simulate, size, mtu, expected):
    traffic = applications([messages(UDP, size=f"{size}B", count=3, interval="1s")])
    run = simulate(f"{WIREGUARD}**.tunnel[0].mtu = {mtu}B", base=PATH + traffic)
    assert run[CLIENT, "dataBytesSent:max"] == expected


def test_a_long_packet_is_fragmented_before_it_is_wrapped(simulate):
    run = simulate(WIREGUARD, base=PATH + applications([messages(UDP, size="3000B", count=3, interval="1s")]))
    assert (run[CLIENT, "dataBytesSent:count"], run.columns["lost_messages"]) == (9, 0)


def test_on_a_short_path_tcp_hands_it_long_bursts(simulate):
    ping = '*.client.numApps = 2\n*.client.app[1].typename = "Pinger"\n*.client.app[1].duration = 1s\n'
    ping += "*.client.app[0].payload.size = 12MB\n*.datarate = 100Mbps\n"
    loaded = {word: simulate(f'*.layers = "{word}"\n{ping}').columns["loaded_rtt_ms"] for word in ("wireguard", "esp")}
    assert loaded["esp"] < 2 < 4 < loaded["wireguard"]


def test_tcp_inside_it_does_not_fill_the_hosts_queue(simulate):
    ping = '*.client.numApps = 2\n*.client.app[1].typename = "Pinger"\n*.client.app[1].duration = 3s\n'
    ping += "*.client.app[0].payload.size = 8MB\n*.delay = 10ms\n"
    loaded = {word: simulate(f'*.layers = "{word}"\n{ping}').columns["loaded_rtt_ms"] for word in ("wireguard", "dtls")}
    assert loaded["wireguard"] < 25 < 50 < loaded["dtls"]


def test_a_server_that_misses_the_first_keep_alive_shakes_hands_itself(simulate):
    outage = '*.link.startAfter = ""\n*.delay = 10ms\n*.outageStart = 20.1ms\n*.outageDuration = 15ms'
    run = simulate(f"{WIREGUARD}{outage}", base=PATH + applications([], [call(count=100, startTime="10s")]))
    assert (run[SERVER, "handshakeBytesSent:sum"], run.columns["lost_messages"]) == (92 + 148, 0)


def test_a_long_call_renews_its_keys_and_loses_nothing(simulate):
    run = simulate(WIREGUARD, base=PATH + applications([call(duration="300s", interval="100ms")]))
    assert (run[CLIENT, "handshakeTime:count"], run.columns["lost_messages"]) == (3, 0)


@pytest.mark.parametrize(("keepalive", "arrives"), [("inf s", False), ("25s", True)])
def test_only_a_persistent_keepalive_holds_a_nat_open(simulate, keepalive, arrives):
    settings = f"{WIREGUARD}*.hasNat = true\n*.access.nat.idleTimeout = 30s\n**.required = false\n"
    settings += f"*.client.**.persistentKeepalive = {keepalive}\nsim-time-limit = 200s"
    run = simulate(settings, base=MOBILE + applications(down=[call(startTime="60s", count=10)]))
    assert (run.received("bytesRead:count", "client") == 10) == arrives


def test_it_outlives_a_crash_of_its_server_without_being_told(simulate):
    script = "<scenario><crash t='5' module='server'/><startup t='6' module='server'/></scenario>"
    settings = f'{WIREGUARD}*.hasScenario = true\n*.scenario.script = xml("{script}")\n'
    run = simulate(settings, base=PATH + applications([call(duration="40s")]))
    assert run[CLIENT, "handshakeTime:count"] == 2
    assert run["server.tunnel[0].payload", "upAt:last"] == pytest.approx(15.2, abs=0.2)  # 15 s without an answer


def test_a_server_under_load_costs_its_client_one_retry(simulate):
    run = simulate(f"{WIREGUARD}*.server.**.loadThreshold = 0")
    assert (run[SERVER, "cookiesSent:count"], run[CLIENT, "retriedHandshakes:count"]) == (1, 1)
    assert 5 < run.columns["setup_s"] < 5.34


def test_handshakes_that_wait_for_the_cpu_bring_cookies(simulate, campus):
    def cookies(profile):
        settings = f"{WIREGUARD}*.numUsers = 8\n*.user[*].tunnel[*].payload.startTime = 0s\n**.loadThreshold = 3\n"
        settings += f"**.cpu.algorithmFactor = 100\n{profile}"
        return simulate(settings, base=campus).total(r"gateway\.tunnel.*", "cookiesSent:count")

    assert (cookies(""), cookies(CPU)) == (0, 5)


def test_it_pays_for_its_cipher_and_for_no_system_call(simulate):
    def utilization(layers, setting):
        return simulate(f'*.layers = "{layers}"\n**.cpu.{setting}\n{CPU}')["server.cpu", "utilization:last"]

    assert utilization("wireguard", "algorithmFactor = 20") > 1.5 * utilization("wireguard", "algorithmFactor = 0")
    assert utilization("wireguard", "systemCallCost = 20us") < 0.6 * utilization("dtls", "systemCallCost = 20us")


def test_plain_tcp_puts_two_bytes_before_each_packet_and_carries_wireguard_through_a_nat(simulate):
    traffic = applications([messages(UDP, size="100B", count=50, interval="20ms")], k=2)
    run = simulate('*.layers = "plain/tcp wireguard"\n*.hasNat = true\n*.lossRate = 0.05', base=MOBILE + traffic)
    assert run.received("bytesRead:count") == 50
    inner = run.total(r"client\.tunnel\[1\]\.security", "dataBytesSent:sum") + 148 + 32
    assert run[CLIENT, "dataBytesSent:sum"] == inner + (28 + 2) * run[CLIENT, "dataBytesSent:count"]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        (f"{WIREGUARD}**.persistentKeepalive = 100ms", "persistentKeepalive = 0.1s: must be from 1s"),
        (f'{WIREGUARD}**.tunnel[0].carrier.typename = "TcpCarrier"', "WireGuard needs a UdpCarrier"),
        (f"{WIREGUARD}include {ROOT}/ini/cpu/cortex-a9.ini", "has no cost for chacha20-poly1305"),
        (f'{WIREGUARD}*.link.startAfter = ""\n*.lossRate = 1\n**.connectsAgain = false', "the handshake timed out"),
        ('*.layers = "plain/tcp"\n**.tunnel[0].carrier.typename = "UdpCarrier"', "Datagrams need no framing"),
    ],
)
def test_what_cannot_work_is_refused(refusal, settings, reason):
    assert reason in refusal(settings)
