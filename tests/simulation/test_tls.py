import pytest

DIRECT = '*.k = 0\n**.app[*].security.typename = "Tls"\n'
TLS12 = '**.suite = "AES256-GCM-SHA384"\n'
TLS13 = '**.suite = "TLS_AES_128_GCM_SHA256"\n'


@pytest.mark.parametrize(
    ("suite", "resumption", "round_trips"),
    [(TLS12, "off", 2), (TLS12, "always", 1), (TLS13, "off", 1), (TLS13, "always", 1)],
)
def test_round_trips_of_a_handshake(simulate, suite, resumption, round_trips):
    run = simulate(f'{DIRECT}{suite}*.delay = 100ms\n**.resumption = "{resumption}"')
    assert run["client.app[0].security", "handshakeTime:mean"] == pytest.approx(0.2 * round_trips, abs=0.005)
    assert run["server.app[0].security", "resumedHandshakes:sum"] == (resumption == "always")
    assert run.received("completed:count") == 1


def test_long_write_is_cut_into_full_records(simulate):
    run = simulate(f"{DIRECT}{TLS12}**.payload.size = 100KiB\n**.writeSize = 100KiB\n*.lossRate = 0.05")
    assert run["client.app[0].security", "dataBytesSent:count"] == 7
    assert run["client.app[0].security", "dataBytesSent:sum"] == 102400 + 7 * 29
    assert run.received("bytesRead:sum") == 102400


def test_certificate_larger_than_a_record(simulate):
    run = simulate(f"{DIRECT}{TLS13}**.certificateSize = 40000B\n**.mutualAuthentication = false\n*.lossRate = 0.05")
    assert 40000 < run["server.app[0].security", "handshakeBytesSent:sum"] < 41500
    assert run["client.app[0].security", "handshakeBytesSent:sum"] < 400
    assert run.received("completed:count") == 1


def test_paused_reader_holds_back_the_sender_through_tls(simulate):
    run = simulate(
        f"{DIRECT}{TLS13}**.pauseStart = 50ms\n**.pauseDuration = 60s\n**.payload.size = -1B\n**.payload.duration = 10s"
    )
    assert run["client.app[0].payload", "bytesWritten:sum"] == run.received("bytesRead:sum") < 1e6


def test_ends_that_share_no_suite_stop_the_run(refusal):
    message = refusal('*.client.tunnel[0].suite = "AES128-SHA"')
    assert "no shared cipher suite" in message
    assert "TLS_RSA_WITH_AES_128_CBC_SHA" in message


def test_peer_without_tls_stops_the_run(refusal):
    assert "Does the peer use TLS?" in refusal('*.k = 0\n*.server.app[0].security.typename = "Tls"')
