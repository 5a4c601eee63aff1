"""DTLS 1.3, connection IDs and post-quantum keys, as an ini file chooses them."""

import pytest

from traffic import PATH, applications, call
from tunnelsim.common.paths import ROOT

V13 = '**.tunnel[*].suite = "TLS_AES_128_GCM_SHA256"\n'
DTLS13 = f'*.layers = "dtls"\n{V13}'
CLIENT, SERVER = "client.tunnel[0].security", "server.tunnel[0].security"
MOBILE = "\nnetwork = tunnelsim.networks.MobileAccess\n"


def test_dtls_13_is_up_in_one_round_trip_and_has_a_short_header(simulate):
    run = simulate(f"{DTLS13}*.delay = 50ms")
    assert run.columns["setup_s"] == pytest.approx(0.1, abs=0.002)
    assert run["client.tunnel[0].payload", "mtu:last"] == 1500 - 28 - (3 + 1 + 16) - 4


def test_raw_public_keys_take_the_published_bytes(simulate):
    settings = '*.layers = "dtls"\n**.tunnel[0].suite = "TLS_AES_128_CCM_8_SHA256"\n**.rawPublicKeys = true\n'
    settings += "**.connectionIds = true\n**.connectionIdSize = 1B\n**.sequenceNumberSize = 1B\n"
    run = simulate(f'{settings}**.returnRoutabilityCheck = false\n**.sessionTickets = false\n**.heartbeat = "off"')
    ack = 30
    assert (run[CLIENT, "handshakeBytesSent:sum"], run[SERVER, "handshakeBytesSent:sum"]) == (185 + 255, 454 + ack)


def test_key_updates_lose_nothing(simulate):
    settings = f"{DTLS13}*.delay = 20ms\n*.client.**.renegotiationInterval = 1s\nsim-time-limit = 10s"
    run = simulate(settings, base=PATH + applications([call(duration="9s")]))
    assert [run[end, "keyUpdates:count"] for end in (CLIENT, SERVER)] == [9, 9]
    assert (run[CLIENT, "handshakeTime:count"], run.columns["lost_messages"]) == (1, 0)


@pytest.mark.parametrize("version", ["", V13])
@pytest.mark.parametrize("ids", [True, False])
def test_only_with_connection_ids_a_session_outlives_a_nats_new_address(simulate, version, ids):
    settings = f"*.k = 1\n{version}**.connectionIds = {str(ids).lower()}\n*.hasNat = true\n*.delay = 10ms\n"
    run = simulate(f"{settings}*.access.nat.schedule = [{{at: 2s}}]", base=MOBILE + applications([call(count=200)]))
    assert run.columns["lost_messages"] == pytest.approx(0 if ids else 100, abs=2)


@pytest.mark.parametrize(("checks", "stolen"), [("true", False), ("false", True)])
def test_the_check_keeps_a_forged_source_from_turning_the_data_on_a_victim(simulate, checks, stolen):
    settings = f"*.k = 1\n{V13}**.connectionIds = true\n**.returnRoutabilityCheck = {checks}\n*.delay = 10ms\n"
    settings += '*.hasAdversary = true\n*.adversary.app[0].attack = "forged_source"\nsim-time-limit = 20s'
    run = simulate(settings, base=MOBILE + applications([call(count=500)], [call(count=500)]))
    assert (run["client.app[1].payload", "bytesRead:count"] < 490) == stolen


@pytest.mark.parametrize("layers", ["tls", "dtls", "quic", "openvpn"])
def test_a_hello_retry_request_costs_a_round_trip(simulate, layers):
    def setup_s(offered):
        groups = f'*.client.**.group = "{offered}"\n**.group = "X25519MLKEM768"\n**.pollInterval = 0s'
        return simulate(f'*.layers = "{layers}"\n{V13}*.delay = 100ms\n{groups}').columns["setup_s"]

    assert setup_s("X25519 X25519MLKEM768") - setup_s("X25519MLKEM768") == pytest.approx(0.2, abs=0.01)


def test_a_chain_adds_its_intermediate_certificate(simulate):
    def sent(chain):
        return simulate(
            f'{V13}**.certificateKey = "ML-DSA-65"\n**.certificateChain = "{chain}"\n**.sessionTickets = false'
        )[SERVER, "handshakeBytesSent:sum"]

    assert sent("ML-DSA-65") == sent("")
    assert sent("ML-DSA-65 ML-DSA-65") - sent("") == 3 + 5502 + 2


@pytest.mark.parametrize(
    ("layers", "keys"),
    [
        *((word, '**.certificateKey = "ML-DSA-87"') for word in ("tls", "dtls", "quic")),
        ("ssh", '**.hostKey = "ml-dsa-87"'),
    ],
)
def test_a_post_quantum_signature_takes_cpu_time(simulate, layers, keys):
    def setup_s(settings):
        common = f'*.layers = "{layers}"\n{V13}**.keyExchange = "mlkem768x25519-sha256"\n*.datarate = 10Gbps\n'
        return simulate(f"{common}{settings}\ninclude {ROOT}/ini/cpu/epyc.ini").columns["setup_s"]

    assert setup_s(keys) - setup_s("") > 0.0018  # one signature in that profile


@pytest.mark.parametrize(("group", "exposed"), [("X25519", True), ("X25519MLKEM768", False), ("MLKEM768", False)])
def test_broken_curves_expose_only_a_classical_key_exchange(simulate, group, exposed):
    settings = '*.hasEavesdropper = true\n*.eavesdropper.schedule = [{at: 0s, breaks: "ECDH"}]\n'
    run = simulate(f'{settings}{V13}**.group = "{group}"')
    assert (run["eavesdropper", "bytesExposed:sum"] > 0) == exposed


def test_nested_tls_13_can_differ_in_groups_and_keys_too(simulate):
    def diversity(candidates):
        suites = f"**.tunnel[*].suite = choose(index, diverseSuites(3, {candidates}))"
        return simulate(f"*.k = 3\n*.hasEavesdropper = true\n{suites}")["eavesdropper", "diversity:last"]

    bare = '"TLS_AES_128_GCM_SHA256 TLS_AES_256_GCM_SHA384 TLS_CHACHA20_POLY1305_SHA256 TLS_AES_128_CCM_SHA256"'
    assert diversity("tls13Suites()") - diversity(bare) == pytest.approx(3 / 16 + 1 / 4)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ('**.group = "X25519MLKEM768"', "ML-KEM needs a suite of TLS 1.3"),
        ('**.certificateKey = "ML-DSA-65"', "ML-DSA needs a suite of TLS 1.3"),
        (f'{V13}**.certificateChain = "P-256, P-384"', "must be empty, or list some of the keys"),
        (f'*.layers = "dtls/sctp"\n{V13}', "RFC 6083 has no version 1.3"),
        (f"{DTLS13}**.mobility = true", "Set connectionIds instead"),
        ('*.layers = "dtls"\n**.mobility = true\n**.connectionIds = true', "must be false with connectionIds"),
        ('*.layers = "dtls"\n**.rawPublicKeys = true', "must be false with a suite of TLS 1.2"),
        (f"{DTLS13}*.client.**.rawPublicKeys = true", "only one end has raw public keys"),
        ('*.layers = "dtls"\n*.client.tunnel[0].suite = "TLS_AES_128_GCM_SHA256"', "no shared cipher suite"),
        ('*.layers = "dtls"\n*.server.tunnel[0].suite = "TLS_AES_128_GCM_SHA256"', "no shared cipher suite"),
    ],
)
def test_what_cannot_work_is_refused(refusal, settings, reason):
    assert reason in refusal(settings)
