"""TunnelTcp where INET's own stalls, misleads or stops the run."""

import math

import pytest

PROFILES = pytest.mark.parametrize("tcp", ["linux", "classic"])
SENDER = "client.app[0].payload"

STOCK_APPS = """
*.k = 0
*.client.app[0].typename = "TcpSessionApp"
*.client.app[0].connectAddress = "server"
*.client.app[0].connectPort = 1000
*.client.app[0].tOpen = 0s
*.client.app[0].tSend = 0s
*.client.app[0].tClose = 1s
*.client.app[0].sendBytes = 200000B
*.server.app[0].typename = "TcpEchoApp"
*.server.app[0].localPort = 1000
*.lossRate = 0.02
*.delay = 5ms
"""


@PROFILES
@pytest.mark.parametrize("seed", range(3))
def test_connections_on_one_listener_open_transfer_and_close_under_loss(simulate, tcp, seed):
    run = simulate(f"""
        seed-set = {seed}
        *.k = 0
        **.tcp.profile = "{tcp}"
        *.client.numApps = 12
        *.client.app[*].payload.size = 20000B
        *.lossRate = 0.15
        *.delay = 10ms
        """)
    assert run.received("completed:count") == 12
    assert run.received("bytesRead:sum") == 12 * 20000


def test_close_sends_one_fin_each_way(simulate):
    run = simulate("*.k = 0\n**.payload.size = 100B")
    assert run.wire_bytes("forward") == 74 + 66 + 166 + 66 + 66  # SYN, ACK, data, FIN, ACK
    assert run.wire_bytes("reverse") == 74 + 66 + 66 + 66  # SYN+ACK, two ACKs, FIN
    assert math.isnan(run[SENDER, "failedAt:last"])


@PROFILES
def test_reading_reopens_a_closed_window_at_once(simulate, tcp):
    run = simulate(f"""
        *.k = 0
        **.tcp.profile = "{tcp}"
        **.tcp.advertisedWindow = 20000
        **.pauseStart = 20ms
        **.pauseDuration = 1000s
        """)
    assert run.received("completed:count") == 1
    assert run.received("transferTime:mean") == pytest.approx(1000.15, abs=0.25)
    assert run["client.app[0].carrier", "timeouts:count"] == 0
    # Linux delays the ACK of the segments that close the window, which draws a loss probe.
    assert run["client.app[0].carrier", "retransmissions:count"] == (1 if tcp == "linux" else 0)


@pytest.mark.parametrize("window", [1000, 1400, 1500])
def test_window_below_a_segment_carries_one_window_each_round_trip(simulate, window):
    run = simulate(f"*.k = 0\n*.delay = 5ms\n**.payload.size = 100kB\n**.tcp.advertisedWindow = {window}")
    assert run.received("transferTime:mean") == pytest.approx(100000 / window * 0.01, rel=0.2)


def test_delayed_acks_can_be_switched_off(simulate):
    def acks(delayed):
        return simulate(f"*.k = 0\n**.delayedAcksEnabled = {delayed}")["link.b$i.reverse", "wireBytes:count"]

    assert acks("false") == pytest.approx(300000 / 1448, rel=0.1)
    assert acks("true") < 0.65 * 300000 / 1448


def test_lost_window_update_is_made_good_by_a_probe(simulate):
    run = simulate("""
        *.k = 0
        **.tcp.advertisedWindow = 20000
        **.pauseStart = 20ms
        **.pauseDuration = 10s
        *.outageStart = 10s
        *.outageDuration = 1s
        """)
    assert run.received("bytesRead:sum") == 300000
    assert 11 < run.received("transferTime:mean") < 16


def test_data_waits_for_a_reader_that_pauses_past_the_peers_close(simulate):
    run = simulate("*.k = 0\n**.payload.size = 30000B\n**.pauseStart = 1ms\n**.pauseDuration = 200s")
    assert run.received("bytesRead:sum") == 30000
    assert run.received("transferTime:mean") == pytest.approx(200, abs=0.01)


def test_repeated_syn_ack_offers_a_usable_window(simulate):
    run = simulate(
        "*.k = 0\n**.reverse.outageDuration = 0.5s\n**.tcp.advertisedWindow = 1048576\n**.timestampSupport = false"
    )
    assert run.received("transferTime:mean") == pytest.approx(1.13, abs=0.02)


def test_half_open_connection_times_out_and_the_listener_goes_on(simulate):
    run = simulate("""
        *.k = 0
        *.client.numApps = 2
        *.client.app[1].payload.startTime = 200s
        **.reverse.outageDuration = 150s
        """)
    assert run[SENDER, "failedAt:last"] < 150
    assert run.received("completed:count") == 1


def test_closed_port_refuses(simulate):
    run = simulate("*.k = 0\n*.delay = 50ms\n*.client.app[0].port = 9\n**.required = false")
    assert run[SENDER, "failedAt:last"] == pytest.approx(0.1, abs=0.001)


# Seggelmann, equations 8.1 and 8.2.
@pytest.mark.parametrize(("backoff", "stall"), [("rfc", 6.2), ("freebsd", 5.21)])
def test_backoff_rule_decides_the_stall(simulate, backoff, stall):
    run = simulate(f"""
        *.k = 0
        **.tcp.profile = "classic"
        **.tcp.minRto = 200ms
        **.tcp.backoff = "{backoff}"
        *.outageStart = 50ms
        *.outageDuration = 4s
        """)
    assert run.received("longestStall:max") == pytest.approx(stall, abs=0.01)


@pytest.mark.parametrize(("retries", "completed"), [(2, 0), (3, 1)])
def test_retry_limit_decides_whether_an_outage_is_survived(simulate, retries, completed):
    run = simulate(f"""
        *.k = 1
        **.tcp.profile = "classic"
        **.tcp.maxRetransmissions = {retries}
        *.outageStart = 300ms
        *.outageDuration = 5s
        **.payload.size = 1000000B
        """)
    assert run.received("completed:count") == completed
    failed_at = run["client.tunnel[0].payload", "failedAt:last"]
    assert math.isnan(failed_at) if completed else failed_at == pytest.approx(0.3 + 1 + 2 + 4, abs=0.05)


@pytest.mark.parametrize("stock", ["nobody", "client", "server"])
def test_inets_applications_and_inets_tcp_work_with_it(simulate, stock):
    run = simulate(f'{STOCK_APPS}*.{stock}.tcp.typename = "Tcp"')
    assert run["client.app[0]", "packetReceived:sum(packetBytes)"] == 200000


@pytest.mark.parametrize("option", ["sackSupport", "timestampSupport", "windowScalingSupport"])
def test_works_without_each_option(simulate, option):
    run = simulate(f"*.k = 1\n*.lossRate = 0.03\n*.delay = 5ms\n**.tcp.{option} = false\n**.advertisedWindow = 65535")
    assert run.received("bytesRead:sum") == 300000


def test_sequence_numbers_wrap(simulate):
    # INET derives the initial sequence number from the clock, 250,000 a second.
    start = (2**32 - 150000) / 250000
    run = simulate(f"sim-time-limit = 20000s\n*.k = 0\n*.lossRate = 0.03\n**.payload.startTime = {start}s")
    assert run.received("bytesRead:sum") == 300000


def test_sender_keeps_its_own_queue_short(simulate):
    def loaded_rtt(back_pressure):
        run = simulate(f"""
            *.k = 0
            **.tcp.congestionControl = "reno"
            **.interfaceBackPressure = {back_pressure}
            *.client.numApps = 2
            *.client.app[0].payload.size = 1500000B
            *.client.app[1].typename = "Pinger"
            *.client.app[1].interval = 20ms
            *.client.app[1].duration = 500ms
            """)
        return run["client.app[1]", "rtt:median"]

    assert loaded_rtt("true") < 0.01
    assert loaded_rtt("false") > 0.025
