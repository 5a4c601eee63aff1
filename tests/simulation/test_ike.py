"""IKEv2, for the layers esp and ah and for a host's Ipsec."""

import pytest

from tunnelsim.common.paths import PROFILES, ROOT

LAYER = '*.layers = "esp"\n'
POLICY = '*.k = 0\n*.client.usesIpsec = true\n*.server.usesIpsec = true\n**.keying = "ikev2"\n'
FORMS = pytest.mark.parametrize("form", [LAYER, POLICY], ids=["layer", "policy"])
PINGER = """
*.client.numApps = 1
*.client.app[0].typename = "Pinger"
*.client.app[0].interval = 1s
*.client.app[0].duration = 100s
"""
PING = f"\nnetwork = tunnelsim.networks.HostToHost\n*.delay = 10ms{PINGER}"
MOBILE = 'network = tunnelsim.networks.MobileAccess\n**.app[*].security.typename = ""\n*.delay = 10ms\n'
MOBILE += '**.roaming.startAfter = ""\n**.nat.startAfter = ""\n**.rerouter.startAfter = ""\n'
NAT = f'{MOBILE}*.hasNat = true\n**.app[*].carrier.typename = "TcpCarrier"\n**.routes = ""\n'
BOARD = f'\n**.accelerator.use = "software"\ninclude {ROOT}/ini/cpu/cortex-a9.ini\n'


def at(run, host, scalar):
    return run.total(rf"{host}\.(ipsec|tunnel\[0\]\.security)", scalar)


def unanswered(run):
    return run["client.app[0]", "requests:count"] - run["client.app[0]", "rtt:count"]


def crash(host):
    script = f"<crash t='10' module='{host}'/><startup t='15' module='{host}'/>"
    return f'*.hasScenario = true\n*.scenario.script = xml("<scenario>{script}</scenario>")\n'


@pytest.mark.parametrize(("layers", "round_trips"), [("esp", 2), ("ah", 2), ("esp ah esp", 6)])
def test_each_layer_takes_two_round_trips_and_static_keys_none(simulate, layers, round_trips):
    settings = f'*.layers = "{layers}"\n*.delay = 100ms\n'
    assert simulate(settings).columns["setup_s"] == pytest.approx(0.2 * round_trips, rel=0.01)
    assert simulate(f'{settings}**.keying = "static"').columns["setup_s"] == 0


def test_a_handshake_has_strongswans_bytes(simulate):
    run = simulate(LAYER)
    assert [at(run, host, "handshakeBytesSent:sum") for host in ("client", "server")] == [240 + 260, 248 + 228]


def test_a_policy_drops_the_packet_that_starts_ike_unless_it_has_started_beforehand(simulate):
    run = simulate(POLICY, base=PING)
    assert unanswered(run) == at(run, "client", "keylessDrops:count") == 1
    early = '*.client.ipsec.initiateAt = 1s\n*.client.app[0].startAfter = "client.ipsec"'
    run = simulate(POLICY + early, base=PING)
    assert unanswered(run) == 0
    assert run["client.ipsec", "upAt:last"] == pytest.approx(1.04, abs=0.001)


def test_both_ends_of_a_policy_may_start_at_once(simulate):
    run = simulate(f"{POLICY}**.initiateAt = 0s\n*.client.app[0].startTime = 1s", base=PING)
    assert unanswered(run) == 0
    assert run["client.ipsec", "associations:last"] == 4


def test_a_client_gives_up_after_165_s(refusal):
    error = refusal(f'{LAYER}**.link.startAfter = ""\n*.lossRate = 1\n**.connectsAgain = false')
    assert "gave up at 165.06" in error
    assert "has not answered IKE_SA_INIT" in error


@FORMS
def test_the_server_pays_for_two_exponentiations_a_signature_and_two_verifications(simulate, form):
    keys = '**.ikeGroup = "modp2048"\n**.ikeKey = "RSA-2048"'
    run = simulate(form + keys + BOARD)
    assert at(run, "client", "handshakeTime:mean") == pytest.approx(2 * 0.18 + 0.05 + 2 * 0.0014, rel=0.01)


@pytest.mark.parametrize("cpu", ["", BOARD], ids=["free", "board"])
@FORMS
def test_rekeying_loses_no_packet(simulate, form, cpu):
    often = "**.childRekeyTime = 1s\n**.app[0].interval = 5ms\n**.app[0].duration = 10s\nsim-time-limit = 12s\n"
    run = simulate(f"{form}{often}*.client.ipsec.initiateAt = 0s\n**.app[0].startTime = 0.1s{cpu}", base=PING)
    assert unanswered(run) == 0
    assert at(run, "client", "rekeys:count") == at(run, "server", "rekeys:count") >= 11


def test_keys_expire_while_an_outage_keeps_them_from_being_renewed(simulate):
    outage = "*.outageStart = 8.5s\n*.outageDuration = 6s\nsim-time-limit = 101s\n"
    lost = {
        time: unanswered(simulate(f"{LAYER}{outage}**.childRekeyTime = {time}", base=PING)) for time in ("10s", "inf s")
    }
    # The request of the tenth second gets through with its second retransmission, 11.2 s later.
    assert lost == {"10s": 12, "inf s": 6}


@FORMS
def test_esp_passes_a_nat_in_udp(simulate, form):
    run = simulate(f"{NAT}{form}**.dataBytesSent.result-recording-modes = +max")
    assert run.received("completed:count") == 1
    assert run["access.nat", "mappings:count"] == 2
    assert at(run, "client", "dataBytesSent:max" if form == LAYER else "bytesSent:max") == (
        1480 if form == LAYER else 1500
    )


@FORMS
def test_keep_alives_let_the_server_reach_a_silent_client(simulate, form):
    late = f"""{NAT}{form}
*.client.ipsec.initiateAt = 0s
*.access.nat.udpTimeout = 30s
*.server.numApps = 1
*.server.app[0].typename = "Pinger"
*.server.app[0].startTime = 105s
*.server.app[0].duration = 1s
sim-time-limit = 110s
"""
    run = simulate(late, base="\n")
    assert run["server.app[0]", "rtt:count"] == 10
    assert (at(run, "client", "keepAliveBytesSent:sum"), at(run, "server", "keepAliveBytesSent:sum")) == (5, 0)
    assert simulate(f"{late}**.natKeepAlive = inf s", base="\n")["server.app[0]", "rtt:count"] == 0


@FORMS
def test_the_server_follows_a_nat_to_its_new_address(simulate, form):
    rebinding = "*.access.nat.schedule = [{at: 10.5s}]\n*.client.ipsec.initiateAt = 0s\n"
    assert unanswered(simulate(f"{NAT}{form}{rebinding}**.app[0].startTime = 1s", base=PINGER)) == 0


@pytest.mark.parametrize("network", [MOBILE, NAT], ids=["direct", "nat"])
def test_a_client_announces_its_new_address(simulate, network):
    roaming = f'{network}{LAYER}**.roaming.schedule = [{{at: 10.5s, down: "cable"}}]\n'
    run = simulate(roaming, base=PINGER)
    assert unanswered(run) == 1  # until the host notices that its link is down
    assert at(run, "server", "moves:count") == 1
    assert at(run, "client", "upkeepBytesSent:sum") >= 84 + 180
    if network == MOBILE:
        assert unanswered(simulate(f'{roaming}**.keying = "static"', base=PINGER)) == 89


@FORMS
def test_udp_adds_eight_bytes(simulate, form):
    runs = [simulate(f"{form}**.forcesUdp = {flag}\nsim-time-limit = 101s", base=PING) for flag in ("false", "true")]
    assert runs[1].wire_bytes() - runs[0].wire_bytes() == 8 * runs[0]["client.app[0]", "rtt:count"] > 700


@FORMS
def test_esp_in_udp_learns_a_routers_smaller_mtu(simulate, form):
    run = simulate(f"{form}**.forcesUdp = true\n*.hasRouter = true\n*.router.ppp[1].ppp.mtu = 1000B")
    assert run.received("completed:count") == 1
    assert run.wire_bytes() / run["link.a$i.forward", "wireBytes:count"] == pytest.approx(1014, rel=0.05)


@FORMS
def test_only_dead_peer_detection_notices_a_peer_that_has_lost_its_keys(simulate, form):
    short = "**.ikeTimeout = 1s\n**.ikeRetransmissions = 2\n"
    assert unanswered(simulate(form + short + crash("server"), base=PING)) >= 90
    # 10 s of silence, 6 s of asking, and a new handshake.
    assert 16 <= unanswered(simulate(f"{form}{short}{crash('server')}**.dpdDelay = 10s", base=PING)) <= 19


@FORMS
def test_a_client_that_has_crashed_makes_new_keys(simulate, form):
    assert 4 <= unanswered(simulate(form + crash("client"), base=PING)) <= 8


def test_ipv6_has_longer_identities_and_selectors(simulate, require_ipv6):
    run = simulate(f"{LAYER}*.outerIpVersion = 6\n*.innerIpVersion = 6\n**.forcesUdp = true")
    assert run.received("completed:count") == 1
    assert at(run, "client", "handshakeBytesSent:sum") == 240 + 260 + 48


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (f'{NAT}*.layers = "ah"\n**.connectsAgain = false', "AH cannot pass a NAT"),
        (f'{NAT}{POLICY}**.ipsec.protocol = "ah"', "AH cannot pass a NAT"),
        (f'{NAT}{POLICY}**.ipsec.mode = "transport"', 'must be "tunnel" where a NAT'),
        ('*.layers = "ah"\n**.forcesUdp = true', "cannot travel in UDP"),
        (f'{LAYER}*.client.**.keying = "static"', "one end has static keys"),
        (f'{LAYER}*.server.**.keying = "static"', "has not answered IKE_SA_INIT"),
        (f'*.server.**.keying = "static"\n{POLICY}', "must be the same at"),
        (
            f'{LAYER}*.client.**.ikeGroup = "ecp256"',
            "this end has ESP tunnel, aes-128-gcm, x25519 and a pre-shared key",
        ),
        (f'{LAYER}**.ikeGroup = "P-256"', "must be one of x25519"),
        (f'{LAYER}**.ikeKey = "DSA-2048"', "must be one of psk"),
        (f'{LAYER}**.ikeKey = "P-256"{BOARD}', "no cost for ecdsa-p256-sign"),
        (f"{LAYER}**.childLifeTime = 10s", "must be longer than childRekeyTime"),
        ("*.k = 0\n**.usesIpsec = true\n**.initiateAt = 0s", 'needs keying = "ikev2"'),
    ],
)
def test_refusals(refusal, settings, cause):
    assert cause in refusal(settings)


def test_a_protected_packet_whose_answer_would_be_in_the_clear_is_dropped(simulate):
    gateways = PING.replace("HostToHost", "GatewayToGateway").replace("*.client.", "*.clientHost[0].")
    run = simulate(f'**.keying = "static"\n{POLICY}*.server.ipsec.routes = ""\n**.required = false', gateways)
    assert run["server.ipsec", "policyDrops:count"] == run["clientHost[0].app[0]", "requests:count"] == 100
    assert run["client.ipsec", "cleartextDrops:count"] == 0


def test_keys_that_an_application_waits_for_are_asked_for_again(simulate):
    waiting = '*.client.ipsec.initiateAt = 0s\n*.client.app[0].startAfter = "client.ipsec"\n'
    run = simulate(f'{POLICY}{waiting}*.link.startAfter = ""\n*.outageDuration = 200s', PING)
    assert (at(run, "client", "failedSessions:count"), unanswered(run)) == (1, 0)


def test_static_keys_cannot_force_udp(refusal):
    assert 'needs keying = "ikev2"' in refusal(f'{LAYER}**.keying = "static"\n**.forcesUdp = true')


@pytest.mark.parametrize("profile", sorted(PROFILES.glob("*.ini")), ids=lambda path: path.stem)
def test_every_profile_can_shake_hands(simulate, profile):
    ciphers = '**.cipher = "aes-256-cbc"\n**.mac = "hmac-sha1"\n'
    assert simulate(f"{LAYER}{ciphers}include {profile}").columns["completed"] == 1
