"""Secure SCTP, Secure Socket SCTP, and what the adversary reads."""

import random
import subprocess
from collections import Counter
from functools import partial

import pytest

from tunnelsim.common.paths import PROFILES

BASE = """
network = tunnelsim.networks.HostToHost
*.k = 0
*.delay = 10ms
**.hasSctp = true
**.sctp.rtoMin = 100ms
*.*.numApps = 1
*.client.app[0].typename = "MessageClient"
*.server.app[0].typename = "MessageServer"
**.app[0].carrier.typename = "SctpCarrier"
**.carrier.nagle = false
**.app[0].security.typename = "SecureSctp"
**.payload.count = 200
**.payload.interval = 2ms
sim-time-limit = 600s
"""
SOCKET = '**.app[0].security.typename = "SecureSocketSctp"\n'
PLAIN = '**.app[0].security.typename = ""\n'
SYSTEMS = {"level 1": "**.level = 1\n", "level 2": "**.level = 2\n", "level 3": "", "socket": SOCKET}
ADVERSARY = "*.hasSctpAdversary = true\n"
CPU = f"include {PROFILES}/epyc.ini\n"


@pytest.fixture
def secure(simulate):
    return partial(simulate, base=BASE)


def readable(run):
    """The shares of the payload, of the DATA headers and of the control chunks."""
    kinds = ("payload", "dataHeaders", "controlChunks")
    return [run["adversary", f"{kind}Read:sum"] / run["adversary", f"{kind}Passed:sum"] for kind in kinds]


@pytest.mark.parametrize("seed", range(16))
def test_no_reliable_message_is_lost_whatever_the_handshake_loses(secure, seed):
    chance = random.Random(seed)
    settings = [
        list(SYSTEMS.values())[seed % len(SYSTEMS)],
        f"seed-set = {seed}",
        f"**.streams = {chance.choice([1, 5])}",
        f"*.lossRate = {chance.choice([0.03, 0.15])}",
        f"**.carrier.nagle = {chance.choice(['true', 'false'])}",
        f"**.carrier.interleaving = {chance.choice(['true', 'false'])}",
        f'**.suite = "{chance.choice(["AES128-SHA", "TLS_AES_128_GCM_SHA256"])}"',
        f'**.resumption = "{chance.choice(["off", "always"])}"',
        f"**.payload.size = intuniform(1B, {chance.choice([1000, 5000])}B)",
        f"**.payload.ordered = uniform(0, 1) < {chance.choice([0.5, 1])}",
        f"**.readRate = {chance.choice(['inf bps', '3Mbps'])}",
        chance.choice(["", CPU]),
    ]
    run = secure("\n".join(settings))
    run.assert_intact(200)
    assert run.received("completed:count") == 1
    assert run.total(r".*\.carrier", "forgeries:count") == 0


def test_level_0_is_plain_sctp(secure):
    plain = secure(PLAIN)
    mixed = secure('*.server.app[0].security.typename = ""\n**.level = 0')
    mixed.assert_intact(200)
    assert mixed.wire_bytes() == plain.wire_bytes()


@pytest.mark.parametrize(("system", "headers"), [("level 2", 0.25), ("socket", 1)])
@pytest.mark.parametrize("interval", ["2ms", "0s"])
def test_only_the_clear_streams_can_be_read_even_in_a_shared_packet(secure, system, headers, interval):
    traffic = f"**.streams = 4\n**.payload.size = 100B\n**.payload.interval = {interval}\n"
    run = secure(f'{SYSTEMS[system]}{ADVERSARY}{traffic}**.clearStreams = "2"')
    run.assert_intact(200)
    assert readable(run) == [0.25, headers, 1]


@pytest.mark.parametrize(
    ("settings", "shares"),
    [
        ('**.app[0].security.typename = "TlsPerStream"\n**.suite = "NULL-SHA"', [1, 1, 1]),
        ('**.app[0].security.typename = "TlsPerStream"\n**.payload.size = 3000B', [0, 1, 1]),
        (f'{PLAIN}**.carrier.encryption = "aes-128-cbc"', [0, 0, 1]),
        (f'{PLAIN}*.k = 1\n*.layers = "plain"', [1, 1, 1]),
        (f'{PLAIN}*.k = 1\n*.layers = "wireguard"', [0, 0, 0]),
        ('*.k = 1\n*.layers = "tls"\n**.tunnel[*].suite = "NULL-SHA"\n**.level = 2', [0, 0, 1]),
        (f'{PLAIN}*.k = 1\n*.layers = "dtls"\n**.suite = "NULL-SHA"', [1, 1, 1]),
        (f'{PLAIN}*.*.usesIpsec = true\n**.ipsec.protocol = "ah"', [1, 1, 1]),
        (f'{PLAIN}*.*.usesIpsec = true\n**.ipsec.cipher = "none"', [1, 1, 1]),
    ],
    ids=["null-tls", "cut-tls", "chunk", "plain", "wireguard", "in-null-tls", "null-dtls", "ah", "null-esp"],
)
def test_the_adversary_reads_what_lies_under_no_cipher(secure, settings, shares):
    assert readable(secure(f"{ADVERSARY}{settings}")) == shares


@pytest.mark.parametrize(("clear", "attacks"), [("1", 5), ("0", 0)])
def test_the_adversary_attacks_only_chunks_that_it_can_read(secure, clear, attacks):
    run = secure(f'{ADVERSARY}**.attack = "drop"\n**.level = 2\n**.payload.streams = 2\n**.clearStreams = "{clear}"')
    run.assert_intact(200)
    assert run["adversary", "attacks:count"] == run.total(r".*\.carrier", "forgeries:count") == attacks


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_forged_abort_is_dropped_and_the_peers_own_is_not(secure, system):
    run = secure(f'{SYSTEMS[system]}{ADVERSARY}**.attack = "abort"\n**.every = 50')
    run.assert_intact(200)
    assert run["adversary", "attacks:count"] == run.total(r".*\.carrier", "forgeries:count") > 3
    stopped = secure(f"{SYSTEMS[system]}*.server.**.payload.duration = 100ms")
    assert stopped.total(r".*\.carrier", "forgeries:count") == stopped.total(r".*\.carrier", "timeouts:count") == 0


def test_an_abort_that_refuses_the_association_needs_no_key(refusal):
    assert "refused" in refusal("*.client.app[0].port = 9", base=BASE)


def test_secure_sctps_handshake_holds_the_kernel_up_and_secure_socket_sctps_does_not(secure):
    pings = """
*.datarate = 1Gbps
*.client.numApps = 2
*.client.app[1].typename = "Pinger"
*.client.app[1].interval = 500us
*.client.app[1].duration = 150ms
**.suite = "DHE-RSA-AES256-GCM-SHA384"
**.group = "ffdhe4096"
**.certificateKey = "RSA-4096"
**.cpu.cores = 2
"""
    in_kernel, in_process = (secure(f"{layer}{pings}{CPU}")["client.app[1]", "rtt:max"] for layer in ("", SOCKET))
    assert in_process < 0.021 < 0.024 < in_kernel


def test_level_2_spends_no_time_on_encrypting_a_clear_stream(secure):
    load = "*.datarate = 10Gbps\n*.delay = 10us\n**.payload.interval = 0s\n**.payload.count = 1000\n**.cpu.cores = 1\n"
    settings = ["**.level = 1", '**.level = 2\n**.clearStreams = "0"', "**.level = 2"]
    level_1, clear, flagged = (secure(f"{load}{line}\n{CPU}").columns["goodput_mbps"] for line in settings)
    assert clear == pytest.approx(level_1, rel=0.02)
    assert flagged < 0.95 * clear


@pytest.mark.parametrize("system", ["level 3", "socket"])
def test_full_packets_fit_the_mtu_of_ipv6(secure, require_ipv6, system):
    run = secure(f"{SYSTEMS[system]}*.outerIpVersion = 6\n*.dropsFragments = true\n**.payload.size = 5000B")
    run.assert_intact(200)
    assert run.columns["retransmissions_app"] == 0


@pytest.mark.parametrize("layer", ["SecureSctp", "SecureSocketSctp"])
def test_a_tunnel_runs_over_it(simulate, layer):
    run = simulate(f'*.layers = "tls/sctp"\n**.tunnel[*].security.typename = "{layer}"\n*.lossRate = 0.01')
    assert run.columns["completed"] == 1


def test_a_crash_of_the_peer_ends_the_association(secure):
    script = "<scenario><crash t='0.2' module='server'/><startup t='0.3' module='server'/></scenario>"
    run = secure(f'*.hasScenario = true\n*.scenario.script = xml("{script}")\n**.sctp.rtoMax = 3s')
    assert run.columns["completed"] == 0
    assert run.columns["gave_up_app_s"] > 0.3


def test_further_addresses_lead_around_a_tunnel(secure):
    outage = "network = tunnelsim.networks.BackupLink\n*.outageStart = 0.2s\n*.outageDuration = 5s\n"
    run = secure(f'{PLAIN}{outage}*.k = 1\n*.layers = "dtls"\n**.app[0].carrier.localAddresses = "*"')
    run.assert_intact(200)
    assert run["backup.a$i.forward", "wireBytes:sum"] > 100_000
    assert run.columns["stall_s"] < 1


@pytest.mark.parametrize(
    ("settings", "types"),
    [
        ('**.level = 2\n**.clearStreams = "1"', {"15", "0", "191"}),
        ("**.level = 3", {"15", "191"}),
        (SOCKET, {"15", "0"}),
    ],
)
def test_a_capture_shows_the_chunks_that_are_in_the_clear(secure, require_tshark, tmp_path, settings, types):
    secure(f"{settings}\n**.capturePackets = true\n**.streams = 2\n**.payload.size = 99B\n**.payload.interval = 0s")
    [capture] = tmp_path.glob("*-client-ppp0.pcap")
    full = "ip.src == 192.168.0.1 && ip.len > 1350"
    command = ["tshark", "-n", "-r", capture, "-o", "sctp.checksum:CRC 32c", "-Y", full, "-T", "fields"]
    command += ["-e", "sctp.checksum.status", "-e", "sctp.chunk_type"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    packets = Counter((status, frozenset(chunks.split(","))) for status, chunks in map(str.split, lines))
    assert packets.keys() == {("1", frozenset(types))}
    assert packets.total() > 10


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("**.level = 4", "level"),
        ("*.server.**.level = 2", "this end has Secure SCTP at level 2 with aes-128-cbc, and the peer Secure SCTP at"),
        ('*.server.app[0].security.typename = "SecureSocketSctp"\n**.level = 1', "this end has Secure Socket SCTP"),
        ('**.security.cipher = "none"', "must be a cipher"),
        ('**.clearStreams = "1"', "must be empty except at level 2"),
        (f'{SOCKET}**.clearStreams = "1,2"', "must be numbers of streams"),
        (f'{SOCKET}**.clearStreams = "16"', "must be below the carrier's streams = 16"),
        ('**.carrier.authentication = "off"', "below SecureSctp, which decides what is authenticated"),
        ('**.carrier.encryption = "aes-128-cbc"', "below SecureSctp, which decides what is encrypted"),
        ('**.app[0].carrier.typename = "TcpCarrier"', "SecureSctp needs an SctpCarrier below it"),
    ],
)
def test_mistakes_are_refused(refusal, settings, message):
    assert message in refusal(settings, base=BASE)


@pytest.mark.parametrize("every", range(10, 15))
def test_a_forged_abort_just_after_the_handshake_is_dropped(secure, every):
    secure(f'{ADVERSARY}**.attack = "abort"\n**.every = {every}\n**.payload.count = 30').assert_intact(30)


def test_an_attack_that_an_unprotected_tunnel_would_seem_to_stop_is_refused(refusal):
    settings = f'{PLAIN}{ADVERSARY}*.k = 1\n*.layers = "plain"\n**.attack = "abort"'
    assert "readable inside a tunnel" in refusal(settings, base=BASE)
