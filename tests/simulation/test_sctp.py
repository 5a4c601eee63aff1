"""The SCTP carrier on its own: the applications talk across the links, and SSH stays idle."""

import re

import pytest

DIRECT = """
*.forwarded = "sctp"
*.client.ssh.payload.startTime = inf s
*.client.app[*].remoteAddress = "server%ppp0"
*.client.app[*].port = 9000 + index
*.client.app[*].startAfter = ""
*.link[*].startAfter = ""
*.*.app[*].carrier.localAddresses = "*"
"""
SENDER = "client.app[0].carrier"
LOGGED = """
cmdenv-express-mode = false
cmdenv-event-banners = false
**.app[0].carrier.cmdenv-log-level = info
**.cmdenv-log-level = off
"""
SEEDS = range(4)


@pytest.fixture
def direct(forward):
    return lambda settings: forward(settings + DIRECT)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("paths", ["*.links = 1", "*.links = 2", "*.links = 4\n**.cmt = true"])
def test_every_reliable_message_arrives_once_under_loss(direct, paths, seed):
    run = direct(f"""{paths}
seed-set = {seed}
*.lossRate = 0.05
**.payload.streams = 4
**.payload.size = intuniform(1B, 6000B)
**.payload.ordered = uniform(0, 1) < 0.7
**.payload.protocolId = intuniform(0, 9)
""")
    run.assert_intact(300)
    assert run.received("bytesRead:sum") == run["client.app[0].payload", "bytesWritten:sum"]
    assert run.received("overtaken:count") > 0
    assert run.received("completed:count") == 1


@pytest.mark.parametrize("direction", ["forward", "reverse"])
@pytest.mark.parametrize("links", [1, 2])
def test_no_single_lost_packet_ends_an_association(direct, direction, links):
    """With 10 ms each way and nothing queued, each window holds one packet of the handshake, the data or the end."""
    lost = 0
    for step in range(5):
        start = 20 * step + (0 if direction == "forward" else 9)
        run = direct(f"""*.links = {links}
**.payload.count = 1
**.sctp.sackNow = true
*.link[0].**.{direction}.outageStart = {start}ms
*.link[0].**.{direction}.outageDuration = 8ms
""")
        run.assert_intact(1)
        assert run.received("completed:count") == 1
        assert run["client.app[0].payload", "failedAt:last"] != run["client.app[0].payload", "failedAt:last"]  # NaN
        lost += run.total(r"link.*", "lostFrames:count") > 0
    assert lost >= 4


@pytest.mark.parametrize("size", ["1000B", "5000B"])
@pytest.mark.parametrize("ordered", ["true", "false"])
def test_unreliable_messages_are_given_up_and_reliable_ones_are_not(direct, size, ordered):
    run = direct(f"""*.lossRate = 0.05
**.payload.size = {size}
**.payload.ordered = {ordered}
**.payload.maxRetransmissions = 0
""")
    missing = 300 - run.received("bytesRead:count")
    assert 0 < missing <= run[SENDER, "abandonedMessages:count"]
    assert run[SENDER, "retransmissions:count"] == 0
    run.assert_intact(300 - missing)
    assert run.received("completed:count") == 1


@pytest.mark.parametrize(("lifetime", "delivers_all"), [("1ms", False), ("100s", True)])
def test_a_lost_message_is_sent_again_only_within_its_lifetime(direct, lifetime, delivers_all):
    run = direct(f"*.lossRate = 0.05\n**.payload.interval = 50ms\n**.payload.lifetime = {lifetime}\n")
    assert (run.received("bytesRead:count") == 300) == (run[SENDER, "retransmissions:count"] > 0) == delivers_all
    assert run.received("completed:count") == 1


@pytest.mark.parametrize("size", ["1000B", "5000B"])
def test_a_lifetime_bounds_the_wait_in_the_send_buffer(direct, size):
    # The sender offers more than the link carries, and a small window keeps the link's queue short.
    load = f"*.datarate = 1Mbps\n*.receiveBuffer = 8KiB\n**.payload.size = {size}\n**.payload.interval = 4ms\n"
    patient, hasty = direct(load), direct(f"{load}**.payload.lifetime = 100ms\n")
    assert hasty.received("delay:max") < 0.5 < 1 < patient.received("delay:max")
    assert hasty.received("bytesRead:count") + hasty[SENDER, "abandonedMessages:count"] == 300
    hasty.assert_intact(hasty.received("bytesRead:count"))


INTERLEAVING = '**.interleaving = true\n**.app[*].carrier.scheduler = "round_robin"\n**.payload.streams = 4\n'


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("paths", ["*.links = 1", "*.links = 2\n**.cmt = true"])
def test_interleaved_messages_arrive_whole_under_loss(direct, paths, seed):
    mix = "**.payload.size = intuniform(1B, 9000B)\n**.payload.ordered = uniform(0, 1) < 0.7\n"
    run = direct(f"{paths}\nseed-set = {seed}\n*.lossRate = 0.05\n{INTERLEAVING}{mix}")
    run.assert_intact(300)
    assert run.received("bytesRead:sum") == run["client.app[0].payload", "bytesWritten:sum"]
    assert run.received("completed:count") == 1


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "limit", ["maxRetransmissions = intuniform(-1, 0)", "lifetime = uniform(0, 1) < 0.5 ? 200ms : inf s"]
)
def test_interleaved_messages_are_given_up_one_by_one(direct, limit, seed):
    mix = f"**.payload.size = 6000B\n**.payload.ordered = uniform(0, 1) < 0.5\n**.payload.{limit}\n"
    run = direct(f"seed-set = {seed}\n*.lossRate = 0.05\n{INTERLEAVING}{mix}")
    missing = 300 - run.received("bytesRead:count")
    assert 0 < missing <= run[SENDER, "abandonedMessages:count"] < 180
    run.assert_intact(300 - missing)
    assert run.received("completed:count") == 1


def test_interleaved_messages_may_exceed_the_receive_window_together(direct):
    direct(f"{INTERLEAVING}*.receiveBuffer = 32KiB\n**.payload.size = 30000B\n**.payload.count = 20\n").assert_intact(
        20
    )


def test_an_interleaved_chunk_has_four_bytes_more(direct):
    plain, interleaved = (direct(f"**.interleaving = {value}\n").on_link(0) for value in ("false", "true"))
    assert interleaved - plain == 300 * 4


def test_interleaving_at_one_end_only_is_refused(forwarding_refusal):
    assert "must be the same at both ends" in forwarding_refusal("*.client.**.interleaving = true")


def test_a_forward_with_a_lifetime_repairs_datagrams_while_they_are_young(forward):
    def delivered(more):
        forwards = f'*.client.ssh.payload.localForwards = [{{protocol: "udp", port: 8000, toPort: 9000{more}}}]\n'
        run = forward(f'*.forwarded = "udp"\n*.lossRate = 0.05\n**.payload.interval = 10ms\n{forwards}')
        return run.received("bytesRead:count")

    assert max(delivered(""), delivered(", lifetime: 1ms")) < 295 < delivered(", lifetime: 10s")


def test_a_paused_reader_stops_the_writer_and_outlasts_the_retry_limit(direct):
    run = direct("""*.client.app[0].typename = "BulkClient"
*.server.app[0].typename = "BulkServer"
**.payload.size = -1B
**.payload.duration = 100s
**.pauseStart = 50ms
**.pauseDuration = 1000s
""")
    assert run["client.app[0].payload", "bytesWritten:sum"] == run.received("bytesRead:sum") < 2 * 256 * 1024 + 100_000
    assert run.received("completed:count") == 1


LONG = '*.client.app[0].typename = "BulkClient"\n*.server.app[0].typename = "BulkServer"\n**.payload.size = 10MB\n'
FAILS = "*.links = 2\n*.outageStart = 1s\n**.sctp.arwnd = 65536\n"


@pytest.mark.parametrize(("fail_back", "last_path"), [("true", 0), ("false", 1)])
def test_quick_failover_costs_one_timeout(direct, fail_back, last_path):
    run = direct(f"{LONG}{FAILS}*.outageDuration = 3s\n**.failBack = {fail_back}\n")
    assert run.received("longestStall:max") == pytest.approx(1, abs=0.1)
    assert run[SENDER, "currentPath:last"] == last_path


def test_without_quick_failover_each_window_waits_for_a_timeout(direct):
    run = direct(f"{LONG}{FAILS}*.outageDuration = 1000s\n**.quickFailover = false\n")
    assert run[SENDER, "timeouts:count"] == 1 + 6  # the first brings SACKs for the dead path, which clear its count
    assert run.received("transferTime:mean") > 1 + 2 + 4 + 8 + 16 + 32


def test_cmt_stops_using_a_dead_path(direct):
    run = direct(f"{LONG}*.links = 2\n*.outageStart = 1s\n*.outageDuration = 1000s\n**.cmt = true\n**.arwnd = 131072\n")
    assert run[SENDER, "timeouts:count"] == 1
    assert run.received("transferTime:mean") < 10 * 1.05 * 8.4 / 10


def test_an_association_gives_up_when_all_paths_are_dead(direct):
    run = direct(f"{LONG}*.outageStart = 1s\n*.outageDuration = 1000s\n")
    assert run["client.app[0].payload", "failedAt:last"] == pytest.approx(1 + 1 + 2 + 4 + 8 + 16 + 32 + 5 * 60, abs=1)


@pytest.mark.parametrize("loss", [0, 0.1])
def test_add_ip_moves_an_association_to_another_link(direct, loss):
    run = direct(f"""*.links = 2
*.lossRate = {loss}
*.outageStart = 30s
*.outageDuration = 1000s
**.payload.interval = 200ms
*.client.app[0].carrier.localAddresses = ""
*.client.app[0].carrier.addressChanges = [{{at: 1s, add: "client%ppp1"}}, {{at: 2s, primary: "client%ppp1"}}, \
{{at: 3s, delete: "client%ppp0"}}]
""")
    run.assert_intact(300)
    assert run[SENDER, "addressChanges:count"] == 3
    assert run.on_link(1) > 2 * run.on_link(0)
    assert run.received("completed:count") == 1


def test_an_association_fails_when_add_ip_leaves_it_no_path(direct):
    run = direct(f"""{LONG}*.links = 2
**.app[0].carrier.localAddresses = ""
*.client.app[0].carrier.addressChanges = [{{at: 1s, add: "client%ppp1"}}, {{at: 2s, delete: "client%ppp0"}}]
""")
    assert run["client.app[0].payload", "failedAt:last"] == pytest.approx(2, abs=0.2)


def test_nobody_listens(direct):
    run = direct("*.server.app[0].port = 1\n**.required = false")
    assert run["client.app[0].payload", "failedAt:last"] == pytest.approx(0.02, abs=0.001)


def test_tls_runs_over_sctp(direct):
    run = direct('**.app[0].security.typename = "Tls"\n*.lossRate = 0.03\n')
    run.assert_intact(300)


def test_the_log_follows_a_failover_and_the_way_back(direct):
    run = direct(f"{LOGGED}{FAILS}*.outageDuration = 3s\n**.payload.interval = 30ms\n")
    story = [
        r"The association with (\S+) is established",
        r"Retransmission timeout: data for \1 was not acknowledged within 1 s",
        r"The path to \1 has potentially failed",
        r"Failover: data now goes to (?!\1)",
        r"The path to \1 has answered and is active",
        r"Fail-back: data now goes to \1",
        r"has shut down",
    ]
    assert re.search(".*".join(story), run.output, re.DOTALL), run.output


def test_the_log_names_each_abandoned_message_and_address_change(direct):
    run = direct(f"""{LOGGED}*.links = 2
*.lossRate = 0.05
**.payload.maxRetransmissions = 0
**.payload.interval = 20ms
*.client.app[0].carrier.localAddresses = ""
*.client.app[0].carrier.addressChanges = [{{at: 1s, add: "client%ppp1"}}]
""")
    assert run.output.count("Abandoning message") == run[SENDER, "abandonedMessages:count"] > 0
    story = r"Asking the peer to (add the address \S+).*The peer asks to \1.*The peer has agreed to \1"
    assert re.search(story, run.output, re.DOTALL), run.output


def test_the_log_says_why_an_association_is_aborted(direct):
    run = direct(f"{LOGGED}**.payload.interval = 30ms\n*.outageStart = 1s\n*.outageDuration = 1000s\n")
    assert re.search(r"Aborting the association with \S+: .* sctp.assocMaxRetrans", run.output), run.output


@pytest.mark.parametrize(("settings", "first_s"), [("", 1), ("**.rtoInitial = 3s", 3)])
def test_a_lost_init_is_repeated_after_the_initial_timeout_and_then_twice_that(direct, settings, first_s):
    run = direct(
        f"{settings}\n*.outageDuration = {first_s + 0.5}s\n**.payload.count = 1\n{LOGGED}cmdenv-log-prefix = %t"
    )
    assert re.findall(r"^(\d+)Handshake timeout", run.output, re.MULTILINE) == [str(first_s), str(3 * first_s)]
    run.assert_intact(1)


def test_a_round_trip_above_the_initial_timeout_only_repeats_chunks(direct):
    run = direct("*.delay = 800ms\n**.payload.count = 20")
    run.assert_intact(20)
    assert run.received("completed:count") == 1


@pytest.mark.parametrize("loss", [0, 0.03])
def test_a_message_above_the_receive_window_arrives_whole(direct, loss):
    run = direct(f"*.lossRate = {loss}\n*.receiveBuffer = 16KiB\n**.payload.size = 50kB\n**.payload.count = 5")
    run.assert_intact(5)


@pytest.mark.parametrize("layer", ["ssh", "tls", "vttls"])
def test_a_layers_full_packet_is_one_chunk(simulate, layer):
    def frames(follows):
        run = simulate(f"""*.layers = "{layer}/sctp"
**.followsPathMtu = {follows}
**.nagle = false
**.tunnel[0].payload.duration = 5s
**.wireBytes.result-recording-modes = +count
""")
        assert run.received("completed:count") == 1
        return run["link.a$i.forward", "wireBytes:count"]

    assert frames("true") < frames("false") - 0.7 * 300_000 / 1448


@pytest.mark.parametrize(
    "settings",
    [
        "*.k = 0\n**.usesIpsec = true",
        '*.layers = "dtls"',
        "*.k = 0\n*.hasRouter = true\n*.router.ppp[1].ppp.mtu = 1400B",
    ],
)
def test_packets_fit_the_path_and_so_are_not_split(simulate, settings):
    run = simulate(f"""{settings}
*.delay = 5ms
**.hasSctp = true
**.app[0].carrier.typename = "SctpCarrier"
**.wireBytes.result-recording-modes = +count
""")
    assert run.received("completed:count") == 1
    assert run["client.app[0].carrier", "timeouts:count"] == 0
    assert run["link.a$i.forward", "wireBytes:count"] < 1.2 * 300_000 / 1350
