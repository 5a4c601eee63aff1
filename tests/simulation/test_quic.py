"""The layer quic, and QUIC's streams as a carrier."""

import pytest

from traffic import PATH, UDP, applications, call, messages
from tunnelsim.common.paths import ROOT

QUIC = '*.layers = "quic"\n'
CLIENT, SERVER = "client.tunnel[0].security", "server.tunnel[0].security"
MOBILE = "\nnetwork = tunnelsim.networks.MobileAccess\n"
STREAMS = {"carrier.typename": '"QuicCarrier"'}


@pytest.mark.parametrize(("key", "round_trips", "limits"), [("P-256", 2, 0), ("ML-DSA-65", 3, 1)])
def test_set_up_takes_two_round_trips_unless_the_server_meets_its_amplification_limit(
    simulate, key, round_trips, limits
):
    run = simulate(f'{QUIC}*.delay = 100ms\n**.certificateKey = "{key}"\n*.client.app[0].payload.size = 1kB')
    assert run.columns["setup_s"] == pytest.approx(0.2 * round_trips, abs=0.01)
    assert run[SERVER, "amplificationLimits:count"] == limits


@pytest.mark.parametrize(("settings", "low", "high"), [("", 1392, 1413), ("**.pathMtuDiscovery = false", 1311, 1311)])
def test_the_device_follows_the_search_for_the_mtu(simulate, settings, low, high):
    run = simulate(f"{QUIC}*.client.app[0].payload.size = 3MB\n{settings}")
    assert low <= run["client.tunnel[0].payload", "mtu:last"] <= high


def test_the_search_needs_no_icmp(simulate):
    settings = f"{QUIC}*.pathMtu = 1420B\n*.blocksIcmp = true\n*.delay = 5ms"
    run = simulate(settings, base=MOBILE + applications([call(duration="10s")]))
    assert 1420 - 22 <= run[CLIENT, "pathMtu:last"] <= 1420
    assert run.columns["lost_messages"] == 0


def test_a_lost_packet_is_not_sent_again(simulate):
    run = simulate(f"{QUIC}*.lossRate = 0.1\n*.delay = 10ms", base=PATH + applications([call(count=1000)]))
    assert 60 < run.columns["lost_messages"] < 140


def test_its_controller_holds_back_a_sender_that_has_none(simulate):
    def goodput(settings):
        flood = applications([messages(UDP, size="1200B", interval="500us", duration="10s")])
        return simulate(f"{settings}\n*.lossRate = 0.02\n*.delay = 25ms", base=PATH + flood).columns["goodput_mbps"]

    own, reno, bbr = (goodput(f'{QUIC}**.security.congestionControl = "{name}"') for name in ("", "reno", "bbr"))
    assert 1 < reno < 0.9 * own < 5 < 15 < bbr < goodput('*.layers = "dtls"')


@pytest.mark.parametrize("ecn", [True, False])
def test_a_queue_can_mark_it_in_place_of_dropping(simulate, ecn):
    settings = f'{QUIC}*.hasRouter = true\n*.queueKind = "codel"\n**.queue.useEcn = true\n*.delay = 10ms\n'
    run = simulate(f"{settings}**.security.ecn = {str(ecn).lower()}\n*.client.app[0].payload.size = 10MB")
    assert (run[CLIENT, "marks:count"] > 0, run.columns["retransmissions_app"] > 0) == (ecn, not ecn)


@pytest.mark.parametrize("layers", ["quic", "ssh/quic"])
def test_a_transfer_outlives_a_move_behind_a_nat(simulate, layers):
    settings = f'*.layers = "{layers}"\n*.hasNat = true\n*.cable.datarate = 1Mbps\n*.client.app[0].payload.size = 1MB\n'
    run = simulate(
        f'network = tunnelsim.networks.MobileAccess\n{settings}*.client.roaming.schedule = [{{at: 1s, down: "cable"}}]'
    )
    assert run.received("completed:count") == 1
    assert run.total(r"server\.tunnel\[0\].*security", "verifyTime:count") == 1


@pytest.mark.parametrize(("outage", "gives_up"), [(15, False), (40, True)])
def test_it_gives_up_after_30_s_of_silence(simulate, outage, gives_up):
    run = simulate(
        f"{QUIC}*.outageStart = 1s\n*.outageDuration = {outage}s", base=PATH + applications([call(duration="60s")])
    )
    assert (run.columns["gave_up_layer1_s"] == pytest.approx(31, abs=0.1)) == gives_up


def test_a_server_keeps_the_connection_alive_within_its_clients_timeout(simulate):
    settings = f"{QUIC}*.client.**.maxIdleTimeout = 5s\n*.client.**.keepAlivePeriod = inf s"
    run = simulate(settings, base=PATH + applications([call(count=3, interval="20s")]))
    assert (run[CLIENT, "failedSessions:count"], run.columns["lost_messages"]) == (0, 0)


def test_a_slow_reader_never_waits_for_its_window(simulate):
    pair = messages(STREAMS, {"readRate": "16Mbps"}, size="16000B", count=1250)
    run = simulate("*.k = 0\n*.delay = 100ms\n*.datarate = 100Mbps", base=PATH + applications([pair], k=0))
    assert run.columns["transfer_s"] < 10 + 1.2


def test_the_first_guess_of_the_round_trip_is_not_recorded(simulate):
    least = "**.security.roundTrip.result-recording-modes = +min"
    run = simulate(f"{QUIC}*.delay = 100ms\n{least}\n*.client.app[0].payload.size = 1kB")
    assert run[SERVER, "roundTrip:min"] >= 0.2


def test_a_server_that_shuts_down_tells_its_client(simulate):
    script = "<scenario><shutdown t='2' module='server'/><startup t='3' module='server'/></scenario>"
    settings = f'{QUIC}**.tunnel[*].reconnect = true\n*.hasScenario = true\n*.scenario.script = xml("{script}")\n'
    run = simulate(settings, base=PATH + applications([call(duration="10s")]))
    assert 3 < run["client.tunnel[0].payload", "upAt:last"] < 3.5


@pytest.mark.parametrize("profile", ["", f"include {ROOT}/ini/cpu/epyc.ini"])
@pytest.mark.parametrize("read_rate", ["inf bps", "1Mbps"])
def test_streams_deliver_every_message_once_and_in_order(simulate, profile, read_rate):
    pair = messages(STREAMS, {"readRate": read_rate}, size="3000B", count=400)
    run = simulate(f"*.k = 0\n*.lossRate = 0.05\n*.delay = 5ms\n{profile}", base=PATH + applications([pair], k=0))
    run.assert_intact(400)
    assert run["client.app[0].carrier", "retransmissions:count"] > 20


def test_under_ssh_a_loss_delays_only_its_own_channel(forward):
    def delayed(streams):
        settings = f'*.carrier = "quic"\n*.channels = 4\n*.lossRate = 0.02\n**.ssh.carrier.streams = {streams}\n'
        run = forward(f"{settings}**.maxPacketSize = 1200B")
        run.assert_intact(4 * 300)
        return run.columns["delayed_pct"]

    assert 0 < delayed(5) < 0.6 * delayed(1)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        (f'{QUIC}**.tunnel[0].suite = "AES128-SHA"\n**.group = "auto"', "must be a suite of TLS 1.3"),
        (f'{QUIC}**.tunnel[0].suite = "TLS_AES_128_CCM_8_SHA256"', "with a full tag"),
        (f"{QUIC}**.initialPacketSize = 1100B", "must be from 1200B"),
        (f'{QUIC}**.security.congestionControl = "vegas"', "must be one of bbr, cubic, reno"),
        (f'{QUIC}*.client.**.group = "X25519"', "no shared group"),
        (f"{QUIC}**.followsPathMtu = false", "never fits a QUIC datagram"),
        ('*.layers = "quic"\n*.k = 4', "QUIC needs an MTU of at least 1228 bytes"),
        (f"network = tunnelsim.networks.MobileAccess\n{QUIC}*.pathMtu = 1300B", "A router reports an MTU of 1300"),
    ],
)
def test_what_cannot_work_is_refused(refusal, settings, reason):
    assert reason in refusal(settings)


def test_tcp_inside_follows_the_mtu_down_and_up_again_after_a_migration(simulate):
    settings = 'network = tunnelsim.networks.MobileAccess\n*.layers = "quic"\n*.cable.datarate = 13Mbps\n'
    settings += "*.client.app[0].payload.startTime = 1s\n*.client.app[0].payload.size = 8MB\n"
    staying, moving = (
        simulate(settings + schedule)["client.tunnel[0].security", "dataBytesSent:count"]
        for schedule in ("", '*.client.roaming.schedule = [{at: 2s, down: "cable"}]')
    )
    assert staying < moving < 1.03 * staying
