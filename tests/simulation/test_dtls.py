from functools import partial

import pytest

CLIENT, SERVER = "client.app[0].security", "server.app[0].security"
SENDER = "client.app[0].payload"
ECHO = """
network = tunnelsim.networks.MobileAccess
*.delay = 10ms
*.client.numApps = 1
*.client.app[*].typename = "MessageClient"
*.client.app[*].port = 5201
*.client.app[*].payload.size = 100B
*.client.app[*].payload.interval = 100ms
*.client.app[*].payload.count = 100
*.server.numApps = 1
*.server.app[0].typename = "MessageServer"
*.server.app[0].payload.echo = true
"""
MOBILE = "**.security.mobility = true\n"
PULL_CABLE = '*.client.roaming.schedule = [{at: 2.05s, down: "cable"}]\n'


@pytest.fixture
def echo(simulate):
    """100 messages in 10 s, each echoed."""
    return partial(simulate, base=ECHO)


def test_a_handshake_takes_three_round_trips_and_each_message_one_record(echo):
    run = echo()
    run.assert_intact(100)
    assert run[SENDER, "missingEchoes:last"] == 0
    assert run[CLIENT, "handshakeTime:mean"] == pytest.approx(0.06, rel=0.01)
    assert run[CLIENT, "dataBytesSent:sum"] == 100 * (13 + 100 + 16)
    assert run[SERVER, "sessions:last"] == 0


@pytest.mark.parametrize("seed", range(3))
def test_one_server_holds_many_sessions_behind_a_nat_under_loss(echo, seed):
    run = echo(f"seed-set = {seed}\n*.client.numApps = 30\n*.lossRate = 0.1\n*.hasNat = true\n**.security.mtu = 300B")
    assert run[SERVER, "handshakeTime:count"] == run["access.nat", "mappings:count"] == 30
    assert run.received("bytesRead:count") == pytest.approx(2700, rel=0.03)
    assert run.received("duplicates:count") == 0


@pytest.mark.parametrize("end", [CLIENT, SERVER])
def test_data_goes_on_while_either_end_renegotiates(echo, end):
    run = echo(f"*.{end}.renegotiationInterval = 1s\n**.acceptedEpochs = 2")
    assert run[CLIENT, "handshakeTime:count"] >= 9
    assert run[SENDER, "missingEchoes:last"] == 0


def test_a_heartbeat_that_overstates_its_payload_is_counted_and_never_answered(echo):
    run = echo(f"**.interval = 5s\n*.{CLIENT}.heartbeatInterval = 1s\n*.{CLIENT}.heartbeatOverstatement = 16000B")
    assert run[SERVER, "overlongHeartbeats:count"] == run[CLIENT, "heartbeatBytesSent:count"] > 0
    assert run[SERVER, "heartbeatBytesSent:count"] == 0


@pytest.mark.parametrize("nat", ["false", "true"])
def test_a_session_follows_its_client_and_loses_only_the_time_without_a_link(echo, nat):
    run = echo(f"{MOBILE}{PULL_CABLE}*.hasNat = {nat}")
    assert run[CLIENT, "handshakeTime:count"] == run[SERVER, "verifyTime:count"] == 1
    assert run[SERVER, "verifyTime:mean"] == pytest.approx(0.04, rel=0.02)
    assert run["client.roaming", "linkDownTime:mean"] == 1
    assert run[SENDER, "missingEchoes:last"] == 10


@pytest.mark.parametrize("end", [CLIENT, SERVER])
def test_an_end_without_mobility_works_until_the_client_moves(echo, end):
    run = echo(f"*.{end}.mobility = false\n{MOBILE}{PULL_CABLE}")
    assert run[SENDER, "echoTime:count"] == run.received("bytesRead:count") == 21
    assert run[CLIENT, "dataBytesSent:sum"] == 100 * 129


def test_a_nat_that_reconnects_is_noticed_by_the_next_record(echo):
    run = echo(f"{MOBILE}*.hasNat = true\n*.access.nat.schedule = [{{at: 2.05s}}, {{at: 5.05s, downFor: 1s}}]")
    assert run[SERVER, "verifyTime:count"] == 2
    assert run.received("bytesRead:count") == 90
    assert run[SENDER, "missingEchoes:last"] == 12


def test_a_client_without_a_link_for_a_while_goes_on_from_its_new_address(echo):
    run = echo(f"""{MOBILE}*.client.roaming.initiallyUp = "wlan"
*.client.roaming.schedule = [{{at: 2.05s, down: "wlan"}}, {{at: 5.05s, up: "wlan"}}]
""")
    assert run["client.roaming", "linkDownTime:mean"] == 4
    assert run[SENDER, "missingEchoes:last"] == 40


def test_a_client_may_start_without_a_link(echo):
    run = echo("""*.client.roaming.initiallyUp = ""
*.client.roaming.startAfter = ""
*.client.roaming.schedule = [{at: 1s, up: "wlan"}]
""")
    run.assert_intact(100)
    assert run[CLIENT, "handshakeTime:mean"] == pytest.approx(3.12, abs=0.01)


def test_a_mobile_session_outlives_a_back_off_that_is_longer_than_its_nats_memory(echo):
    run = echo(f"""{MOBILE}*.hasNat = true
*.access.nat.idleTimeout = 30s
*.outageStart = 100s
*.outageDuration = 60s
*.{CLIENT}.heartbeatInterval = 15s
*.{SENDER}.interval = 1000s
*.{SENDER}.count = 3
""")
    assert run[CLIENT, "failedSessions:count"] == 0
    assert run[SERVER, "verifyTime:count"] == 1
    run.assert_intact(3)


def test_the_session_table_is_bounded_under_a_flood_and_a_real_client_keeps_its_place(echo):
    run = echo("""*.hasAdversary = true
*.adversary.app[0].attack = "hello_flood"
*.adversary.app[0].rate = 500
*.adversary.app[0].duration = 8s
**.cookies = false
**.maxSessions = 20
""")
    assert run[SERVER, "sessions:max"] == 20
    assert run[SENDER, "missingEchoes:last"] == 0


@pytest.mark.parametrize(
    ("attack", "counter"),
    [
        ("forged_source", "replays"),
        ("replay", "replays"),
        ("guessed_id", "unknownRecords"),
        ("forged_icmp", "icmpErrors"),
        ("hello_flood", "cookiesSent"),
    ],
)
def test_an_attack_reaches_the_server_and_costs_the_session_nothing(echo, attack, counter):
    run = echo(f'{MOBILE}*.hasAdversary = true\n*.adversary.app[0].attack = "{attack}"\n**.app[0].duration = 9s')
    assert run[SERVER, f"{counter}:count"] > 30
    assert run[SERVER, "verifyTime:count"] == run["victimMeter", "payloadBytes:sum"] == 0
    run.assert_intact(100)
    assert run[SENDER, "missingEchoes:last"] == 0


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ('*.client.roaming.schedule = [{at: 1s, down: "modem"}]', 'no interface "modem"'),
        ('*.client.roaming.schedule = [{at: 2s, down: "wlan"}, {at: 1s, up: "wlan"}]', "before"),
        ("*.client.roaming.schedule = [{at: 1s}]", "either `up` or `down`"),
        ('*.client.roaming.preference = "wlan dsl"', 'no interface "dsl"'),
        ('*.client.roaming.initiallyUp = ""', "the session for a link"),
        ("**.heartbeatInterval = 0s", "heartbeatInterval"),
        ("**.security.mtu = 60B", "smallest record"),
        (f'{MOBILE}**.heartbeat = "off"', "verifies a move"),
        ('**.app[0].carrier.typename = "TcpCarrier"', "UdpCarrier"),
    ],
)
def test_bad_settings_are_refused_with_the_reason(refusal, settings, reason):
    assert reason in refusal(settings, base=ECHO)
