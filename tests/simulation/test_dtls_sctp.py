import random
from functools import partial

import pytest

from tunnelsim.common.paths import PROFILES

BASE = """
network = tunnelsim.networks.HostToHost
*.k = 0
*.delay = 10ms
**.hasSctp = true
**.sctp.rtoMin = 100ms
*.client.numApps = 1
*.server.numApps = 1
*.client.app[0].typename = "MessageClient"
*.server.app[0].typename = "MessageServer"
**.carrier.typename = "SctpCarrier"
**.carrier.nagle = false
**.security.typename = "Dtls"
**.suite = "AES128-SHA"
**.payload.count = 400
**.payload.interval = 2ms
sim-time-limit = 600s
"""
SENDER, RECEIVER = "client.app[0]", "server.app[0]"


@pytest.fixture
def secure(simulate):
    return partial(simulate, base=BASE)


def scenario(seed):
    chance = random.Random(seed)
    streams = chance.choice([2, 5, 16, 64])
    hosts = chance.choice(["client", "server", "*"])
    return "\n".join(
        [
            f"seed-set = {seed}",
            f"**.streams = {streams}",
            f"*.lossRate = {chance.choice([0.01, 0.03, 0.08])}",
            f"*.{hosts}.app[0].security.renegotiationInterval = {chance.choice([12, 30, 170])}ms",
            f"**.abbreviateRenegotiation = {chance.choice(['true', 'false'])}",
            f"**.acceptedEpochs = {chance.choice([1, 1, 2])}",
            f"**.sackImmediately = {chance.choice(['true', 'true', 'false'])}",
            f"**.payload.size = intuniform(1B, {chance.choice([1000, 5000])}B)",
            f"**.payload.ordered = uniform(0, 1) < {chance.choice([0.5, 1])}",
            f"**.readRate = {chance.choice(['inf bps', '3Mbps'])}",
            f'**.resumption = "{chance.choice(["off", "always"])}"',
            chance.choice(["", f"include {PROFILES}/epyc.ini"]),
        ]
    )


@pytest.mark.parametrize("seed", range(30))
def test_with_draining_no_reliable_message_is_lost(secure, seed):
    run = secure(scenario(seed))
    run.assert_intact(400)
    assert run.received("completed:count") == 1
    assert run[f"{SENDER}.security", "handshakeTime:count"] > 1


def test_without_draining_the_same_runs_lose_some_and_say_why(secure):
    runs = [secure(f"**.drain = false\n{scenario(seed)}") for seed in range(15)]
    lost = [400 - run.received("bytesRead:count") for run in runs]
    assert sum(count > 0 for count in lost) >= 3
    assert lost == [
        run[f"{RECEIVER}.security", "wrongEpochs:count"] + run[f"{RECEIVER}.security", "recordsAfterClose:count"]
        for run in runs
    ]


@pytest.mark.parametrize(("drain", "drops"), [("true", False), ("false", True)])
def test_only_data_that_was_not_drained_meets_a_key_that_is_gone(secure, drain, drops):
    run = secure(
        f"**.drain = {drain}\n*.lossRate = 0.08\n**.payload.streams = 8\n**.count = 6000\n"
        "*.client.**.renegotiationInterval = 30ms"
    )
    assert (
        run[f"{RECEIVER}.carrier", "unknownKeys:count"] > 0.05 * run[f"{SENDER}.security", "rekeyPause:count"]
    ) == drops


@pytest.mark.parametrize(
    ("settings", "round_trips"),
    [("", 4), ("**.acceptedEpochs = 2", 2), ("**.drain = false", 2), ("**.abbreviateRenegotiation = true", 2)],
)
def test_round_trips_of_a_pause(secure, settings, round_trips):
    run = secure(f"{settings}\n*.delay = 100ms\n*.client.**.renegotiationInterval = 2s\n**.interval = 3s\n**.count = 2")
    assert run[f"{SENDER}.security", "rekeyPause:mean"] == pytest.approx(0.2 * round_trips, abs=0.01)


def test_an_interval_at_both_ends_leaves_time_for_data_after_long_handshakes(secure):
    run = secure("**.renegotiationInterval = 100ms\n*.delay = 60ms\n*.lossRate = 0.03\nsim-time-limit = 100s")
    run.assert_intact(400)


def test_handshakes_that_follow_each_other_each_have_their_own_pause(secure):
    run = secure(
        "*.client.**.renegotiationPeriod = 10ms\n**.sackImmediately = false\nsim-time-limit = 5s\n**.required = false"
    )
    pauses = [
        (run[f"{end}.security", "rekeyPause:count"], run[f"{end}.security", "rekeyPause:mean"])
        for end in (SENDER, RECEIVER)
    ]
    assert pauses[1][0] == pytest.approx(pauses[0][0], abs=1)
    assert [count * mean for count, mean in pauses] == pytest.approx([4.7, 4.7], abs=0.3)


def test_tls_makes_full_handshakes_if_the_server_issues_no_ticket(secure):
    server = "*.server.**.sessionTickets = false\n*.server.**.resumeFirstStream = false"
    secure(f'**.security.typename = "TlsPerStream"\n{server}').assert_intact(400)


def test_the_steps_follow_sctps_sack_timer(secure):
    late = "**.rtoMin = 1s\n**.sackImmediately = false\n**.mutualAuthentication = false\n"
    late += "*.delay = 0s\n**.count = 1\n**.sackPeriod = "
    times = [secure(f"{late}{period}s")[f"{SENDER}.security", "handshakeTime:mean"] for period in (0.2, 0.3)]
    steps = round(times[0] / 0.2)
    assert steps >= 1
    assert times == pytest.approx([0.2 * steps, 0.3 * steps], abs=0.005)


def test_auth_and_the_second_mac_have_their_bytes(secure):
    def forward_bytes(settings):
        sparse = f"{settings}\n**.encryptThenMac = false\n**.size = 1000B\n**.count = "
        return (secure(f"{sparse}30").wire_bytes() - secure(f"{sparse}10").wire_bytes()) / 20

    # Ethernet, IP, SCTP and DATA; the record's header, IV and 1008 or 1024 bytes, padded to a word.
    assert forward_bytes('**.authentication = "off"') == 62 + 1056
    assert forward_bytes("") == 62 + 1056 + 28
    assert forward_bytes("**.recordMac = false") == 62 + 1040 + 28


def test_a_whole_record_is_one_message_and_unreliable_ones_may_be_given_up(secure):
    secure("**.size = 16384B\n**.interval = 20ms\n**.count = 50\n*.lossRate = 0.02").assert_intact(50)
    run = secure(
        "**.maxRetransmissions = 0\n*.lossRate = 0.05\n**.payload.streams = 4\n**.renegotiationInterval = 0.1s"
    )
    assert 400 - run[f"{SENDER}.carrier", "abandonedMessages:count"] <= run.received("bytesRead:count") < 400
    assert run.received("completed:count") == 1


def test_a_session_outlives_its_first_path(forward):
    run = forward(
        "*.channels = 0\n*.links = 2\n*.outageStart = 0.2s\n*.outageDuration = 100s\n*.*.numApps = 1\n"
        '**.app[0].carrier.typename = "SctpCarrier"\n**.app[0].security.typename = "Dtls"\n**.localAddresses = "*"\n'
        '*.client.app[0].remoteAddress = "server%ppp0"\n**.app[0].firstPort = 7000\n**.interval = 10ms\n'
        "*.client.**.renegotiationInterval = 0.3s\nsim-time-limit = 30s"
    )
    run.assert_intact(300)
    assert run[f"{SENDER}.carrier", "currentPath:last"] == 1


def test_a_tunnel_carries_tcp_through_new_keys(simulate):
    run = simulate(
        '**.hasSctp = true\n**.tunnel[0].carrier.typename = "SctpCarrier"\n**.tunnel[0].security.typename = "Dtls"\n'
        "*.client.**.renegotiationInterval = 20ms\n*.lossRate = 0.01\n*.delay = 2ms\nsim-time-limit = 20s"
    )
    assert run.received("completed:count") == 1


def test_the_log_has_auths_keys_and_the_packets_that_it_drops(secure):
    run = secure("""cmdenv-express-mode = false
cmdenv-event-banners = false
**.carrier.cmdenv-log-level = info
**.cmdenv-log-level = off
*.hasRouter = true
*.hasSctpAdversary = true
**.attack = "drop"
**.payload.streams = 2
*.client.**.renegotiationInterval = 300ms
""")
    assert "AUTH now sends under key 2, and holds keys 2 to 2" in run.output
    assert run.output.count("its AUTH is missing") == run[f"{RECEIVER}.carrier", "forgeries:count"] > 0


@pytest.mark.parametrize(("attack", "harm"), [("reorder", "misordered"), ("drop", "lost")])
@pytest.mark.parametrize("auth", ["on", "off"])
def test_attacks_work_only_without_auth(secure, attack, harm, auth):
    run = secure(
        f'*.hasRouter = true\n*.hasSctpAdversary = true\n**.attack = "{attack}"\n**.authentication = "{auth}"\n'
        "**.payload.streams = 2"
    )
    found = {"misordered": run.received("misordered:count"), "lost": 400 - run.received("bytesRead:count")}
    attacks = run["adversary", "attacks:count"]
    assert attacks > 3
    assert found == {"misordered": 0, "lost": 0} | ({harm: attacks} if auth == "off" else {})
    assert (run[f"{RECEIVER}.carrier", "forgeries:count"] > 0) == (auth == "on")


@pytest.mark.parametrize(("resumes", "round_trips"), [("true", 3), ("false", 2)])
def test_tls_has_a_handshake_on_each_stream(secure, resumes, round_trips):
    settings = f'**.security.typename = "TlsPerStream"\n**.resumeFirstStream = {resumes}\n**.streams = 3\n'
    run = secure(f"{settings}*.delay = 100ms\n**.mutualAuthentication = false\n**.sctp.rtoMin = 1s")
    assert run[f"{SENDER}.security", "handshakeTime:mean"] == pytest.approx(0.2 * round_trips, abs=0.01)
    lossy = secure(f"{settings}*.lossRate = 0.05")
    lossy.assert_intact(400)
    assert (lossy.received("completed:count"), lossy.received("overtaken:count") > 0) == (1, True)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("**.size = 16385B", ["size = 16385B", "at most 16384B", "DTLS record"]),
        ('**.recordMac = false\n**.authentication = "off"', ["recordMac", "authentication is off"]),
        ('**.recordMac = false\n**.suite = "AES128-CCM"', ["suite", "AEAD"]),
        ('**.recordMac = false\n**.carrier.typename = "UdpCarrier"', ["recordMac", "SctpCarrier"]),
        ('**.security.typename = "TlsPerStream"\n*.client.**.carrier.streams = 8', ["streams = 16", "the peer's 8"]),
        (
            '**.security.typename = "TlsPerStream"\n**.arwnd = 9000\n**.sendBuffer = 9000B\n**.size = 10000B',
            ["size = 10000B", "arwnd"],
        ),
        ("**.renegotiationPeriod = 1ns", ["renegotiationPeriod", "at least 0.001s"]),
        ('**.drain = false\n**.carrier.typename = "UdpCarrier"', ["drain", "SctpCarrier"]),
        ("**.mobility = true", ["mobility", "over SCTP"]),
        ('**.carrier.typename = "TcpCarrier"', ["UdpCarrier or an SctpCarrier"]),
        ('**.carrier.typename = "TcpCarrier"\n**.security.typename = "TlsPerStream"', ["SctpCarrier"]),
        ('*.client.**.authentication = "off"', ["this end has AUTH", "the peer no AUTH"]),
        ("*.client.**.acceptedEpochs = 2", ["acceptedEpochs"]),
        ("*.client.**.recordMac = false", ["without a MAC"]),
    ],
)
def test_is_refused_with_the_reason(refusal, settings, expected):
    message = refusal(settings, base=BASE)
    assert [part for part in expected if part not in message] == [], message
