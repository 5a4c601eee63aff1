import random
from functools import partial

import pytest

from conftest import FORWARDING
from tunnelsim.common.paths import PROFILES

BASE = """
network = tunnelsim.networks.HostToHost
*.k = 0
*.delay = 10ms
*.*.numApps = 1
*.client.app[*].typename = "MessageClient"
*.server.app[*].typename = "MessageServer"
**.app[*].carrier.typename = "DataChannelCarrier"
**.payload.count = 400
**.payload.interval = 2ms
sim-time-limit = 600s
"""
CLIENT, SERVER = "client.app[0].carrier", "server.app[0].carrier"
ROUND_TRIP = 0.02


@pytest.fixture
def channels(simulate):
    return partial(simulate, base=BASE)


@pytest.mark.parametrize(
    ("suite", "round_trips"), [("TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256", 4.5), ("TLS_AES_128_GCM_SHA256", 3.5)]
)
def test_the_first_message_follows_both_handshakes_and_waits_for_no_channel(channels, suite, round_trips):
    run = channels(f'**.security.suite = "{suite}"')
    assert run.received("firstReadAt:first") == pytest.approx(round_trips * ROUND_TRIP, abs=0.1 * ROUND_TRIP)
    run.assert_intact(400)


@pytest.mark.parametrize(("size", "record"), [(1, 54), (100, 150), (1001, 1054)])
def test_a_message_makes_the_record_that_it_makes_in_aiortc(channels, size, record):
    """aiortc 1.18 sends these with DTLS 1.3. It does not interleave, and its records have two bytes of length."""
    settings = f"""
        **.security.suite = "TLS_AES_256_GCM_SHA384"
        **.interleaving = false
        **.payload.size = {size}B
        **.payload.interval = 1s
        **.payload.count = """
    few, more = (channels(f"{settings}{count}")[f"{CLIENT}.security", "dataBytesSent:sum"] for count in (2, 12))
    assert more - few == 10 * (record - 2)


@pytest.mark.parametrize(("version", "mtu"), [(4, 1200), (6, 1280)])
def test_no_packet_exceeds_the_recommended_size(channels, request, version, mtu):
    if version == 6:
        request.getfixturevalue("require_ipv6")
    run = channels(
        f"""
        *.outerIpVersion = {version}
        *.innerIpVersion = {version}
        **.payload.size = 20000B
        **.payload.count = 20
        **.dataBytesSent.result-recording-modes = +max
        """
    )
    headers = 28 if version == 4 else 48
    assert mtu - 4 < run[f"{CLIENT}.security", "dataBytesSent:max"] + headers <= mtu
    run.assert_intact(20)


def test_each_stream_is_opened_once_unless_the_channels_are_negotiated(channels):
    settings = "**.payload.streams = 4\n**.payload.interval = 1s\n**.payload.count = 8\n**.payload.size = 100B\n"
    plain, named = (channels(f"{settings}**.labelSize = {size}B") for size in (0, 40))
    negotiated = channels(f"{settings}**.labelSize = 40B\n**.negotiated = true")
    sent = [run[f"{CLIENT}.security", "dataBytesSent:sum"] for run in (negotiated, plain, named)]
    assert sent[0] < sent[1] == sent[2] - 4 * 40


def test_messages_stay_in_order_until_their_channel_is_confirmed(channels):
    settings = "**.payload.ordered = false\n"
    assert channels(settings).received("altered:count") == pytest.approx(ROUND_TRIP / 0.002, abs=1)
    assert channels(f"{settings}**.negotiated = true").received("altered:count") == 0


def test_a_loss_holds_up_only_its_own_stream(channels):
    settings = """
        *.lossRate = 0.02
        **.payload.interval = 8ms
        **.payload.count = 3000
        **.payload.size = 50B
        **.deadline = 11ms
        """
    one, many = (channels(f"{settings}**.payload.streams = {count}").received("late:mean") for count in (1, 16))
    assert 0.01 < many < one / 3


def test_messages_can_be_given_up(channels):
    run = channels("*.lossRate = 0.05\n**.payload.maxRetransmissions = 0\n**.payload.interval = 10ms")
    assert run[CLIENT, "abandonedMessages:count"] > 5
    assert 350 < run.received("bytesRead:count") < 400


@pytest.mark.parametrize("seed", range(12))
def test_every_message_arrives_and_the_association_ends_in_order(channels, seed):
    chance = random.Random(seed)
    run = channels(
        f"""
        seed-set = {seed}
        *.lossRate = {chance.choice([0.01, 0.05, 0.12])}
        **.payload.streams = {chance.choice([1, 16])}
        **.payload.size = intuniform(1B, {chance.choice([1000, 9000])}B)
        **.payload.count = 150
        **.interleaving = {chance.choice(["true", "false"])}
        **.readRate = {chance.choice(["inf bps", "1Mbps"])}
        **.security.renegotiationInterval = {chance.choice(["inf s", "300ms"])}
        """
    )
    run.assert_intact(150)
    assert run.received("completed:count") == 1
    assert (run[f"{SERVER}.security", "failedSessions:count"], run[f"{SERVER}.security", "sessions:max"]) == (0, 1)


def test_both_sessions_end_with_the_association(channels):
    run = channels("*.client.numApps = 2\n*.client.app[1].payload.startTime = 5s")
    assert run[f"{SERVER}.security", "sessions:max"] == 1
    run.assert_intact(800)


def test_a_server_keeps_its_clients_apart(channels):
    run = channels("*.client.numApps = 5\n*.lossRate = 0.01")
    assert run[f"{SERVER}.security", "sessions:max"] == 5
    run.assert_intact(2000)


def test_a_failed_handshake_fails_the_connection(channels):
    run = channels("*.lossRate = 1\n**.security.maxRetransmissions = 1")
    assert run["client.app[0].payload", "failedAt:last"] == pytest.approx(1 + 2)


def test_fragments_follow_a_narrow_path(channels):
    run = channels(
        """
        **.ppp.mtu = 700B
        **.payload.size = 5000B
        **.payload.count = 20
        **.dataBytesSent.result-recording-modes = +max
        """
    )
    assert 690 < run[f"{CLIENT}.security", "dataBytesSent:max"] + 28 <= 700
    run.assert_intact(20)


@pytest.mark.parametrize("layers", ["plain/datachannel", "tls/datachannel", "wireguard plain/datachannel tls"])
def test_it_carries_a_tunnel(simulate, layers):
    assert simulate(f'*.layers = "{layers}"\n*.lossRate = 0.01\n*.delay = 5ms').columns["completed"] == 1


def test_it_carries_ssh_with_a_stream_for_each_channel(simulate):
    settings = '*.carrier = "datachannel"\n*.channels = 8\n*.lossRate = 0.01\n**.payload.interval = 40ms\n'
    many, one = (simulate(settings + streams, FORWARDING) for streams in ("", "**.ssh.carrier.streams = 1"))
    many.assert_intact(2400)
    assert 0 < many.columns["delayed_pct"] < one.columns["delayed_pct"] / 2


def test_its_cipher_costs_cpu_time(channels):
    settings = "*.datarate = 100Gbps\n*.delay = 10us\n**.payload.interval = 0s\n**.payload.size = 8000B\n"
    profile = f"include {PROFILES}/epyc.ini"
    free, paid = (channels(settings + cpu).columns["goodput_mbps"] for cpu in ("", profile))
    assert 100 < paid < free / 3


def test_it_passes_a_nat(channels):
    run = channels('network = tunnelsim.networks.MobileAccess\n*.hasNat = true\n**.app[0].security.typename = ""')
    assert run["access.nat", "mappings:count"] == 1
    run.assert_intact(400)


def test_a_run_can_end_during_the_handshake(channels):
    assert channels("sim-time-limit = 25ms\n**.required = false").received("bytesRead:count") == 0


def test_a_tunnel_leaves_nagles_rule_off(simulate):
    settings = '*.layers = "ssh/datachannel"\n*.delay = 5ms\n'
    usual, waiting = (simulate(settings + more).columns["setup_s"] for more in ("", "**.association.nagle = true"))
    assert usual < waiting - 0.15


def test_a_heavier_message_is_sent_sooner(channels):
    settings = """
        *.datarate = 1Mbps
        **.payload.count = 2
        **.payload.streams = 2
        **.payload.interval = 0s
        **.payload.size = 30000B
        **.payload.weight = simTime() == 0s ? 1 : """
    even, uneven = (channels(f"{settings}{weight}").received("firstReadAt:first") for weight in (1, 9))
    assert uneven < 0.75 * even
