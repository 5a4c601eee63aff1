import pytest

CLIENT, SERVER = "client.ssh.security", "server.ssh.security"
CARRIERS = ["tcp", "sctp", "sctp_as_tcp"]
SCHEDULERS = ["fcfs", "round_robin", "fair_bandwidth", "priority", "per_packet", "preemptive", "weighted_fair"]
REVERSED = """
*.client.ssh.payload.localForwards = []
*.client.app[*].typename = "MessageServer"
*.client.app[*].port = 9000 + index
*.server.app[*].typename = "MessageClient"
*.server.app[*].port = 8000 + index
*.server.app[*].remoteAddress = "127.0.0.1"
*.server.app[*].startAfter = "client.ssh"
*.server.app[*].payload.count = 300
"""
ROUGH = """
*.channels = 3
*.lossRate = 0.03
*.outageStart = 500ms
*.outageDuration = 3s
**.rekeyBytes = 200kB
**.idleTimeout = 0s
**.payload.size = intuniform(1B, 4000B)
"""


def assert_whole(run, messages):
    run.assert_intact(messages)
    apps = r"\w+\.app\[\d+\]\.payload"
    assert run.total(apps, "bytesRead:sum") == run.total(apps, "bytesWritten:sum")
    assert run.total(apps, "completed:count") == messages // 300
    assert run[CLIENT, "channels:last"] == run[SERVER, "channels:last"] == 0


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("carrier", CARRIERS)
@pytest.mark.parametrize("links", ["*.links = 1", "*.links = 3\n**.ssh.carrier.cmt = true"])
def test_no_message_is_lost_repeated_or_moved_under_loss_outage_and_rekeying(forward, carrier, links, seed):
    run = forward(f'seed-set = {seed}\n*.carrier = "{carrier}"\n{links}{ROUGH}')
    assert_whole(run, 900)
    assert run[CLIENT, "rekeyPause:count"] >= 5


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_the_same_with_each_scheduler_and_long_packets(forward, scheduler):
    run = forward(f"""**.ssh.carrier.scheduler = "{scheduler}"
**.maxPacketSize = 16KiB
**.rekeyBytes = 700kB
*.client.app[0].payload.interval = 50ms
*.client.ssh.payload.localForwards = [{{port: 8000, toPort: 9000}}, \
{{port: 8001, toPort: 9001, count: 2, priority: 1, weight: 2}}]
{ROUGH}""")
    assert_whole(run, 900)
    assert (run["client.ssh.carrier", "preemptions:count"] > 0) == (scheduler == "preemptive")


@pytest.mark.parametrize("carrier", CARRIERS)
def test_remote_forwarding(forward, carrier):
    forwards = "*.client.ssh.payload.remoteForwards = [{port: 8000, toPort: 9000, count: 3}]"
    assert_whole(forward(f'*.carrier = "{carrier}"\n{forwards}{REVERSED}{ROUGH}'), 900)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("carrier", ["tcp", "sctp"])
def test_forwarded_sctp_keeps_stream_order_flag_and_protocol_identifier(forward, carrier, seed):
    run = forward(f"""seed-set = {seed}
*.carrier = "{carrier}"
*.forwarded = "sctp"
**.payload.streams = 4
**.payload.ordered = uniform(0, 1) < 0.7
**.payload.protocolId = intuniform(0, 99)
{ROUGH}""")
    assert_whole(run, 900)
    assert run[CLIENT, "dataStream:max"] == (12 if carrier == "sctp" else 0)


def test_forwarded_sctp_tries_each_address_of_its_destination(forward):
    run = forward("""*.forwarded = "sctp"
*.links = 2
*.client.ssh.remoteAddress = "server%ppp1"
*.outageDuration = 1000s
*.client.ssh.payload.localForwards = []
*.client.ssh.payload.remoteForwards = [{protocol: "sctp", port: 8000, to: "server%ppp0 server%ppp1", toPort: 9000}]
*.client.app[0].remoteAddress = "server%ppp1"
""")
    run.assert_intact(300)


def test_more_channels_than_streams_open_and_close_at_any_time(forward):
    run = forward("""*.channels = 20
*.lossRate = 0.02
**.ssh.carrier.streams = 4
**.rekeyInterval = 1s
**.idleTimeout = 30s
**.app[*].payload.startTime = uniform(0s, 5s)
**.payload.size = 300B
""")
    assert_whole(run, 6000)
    assert run[CLIENT, "dataStream:max"] == 3
    assert 3 < run[CLIENT, "channels:max"] < 20


@pytest.mark.parametrize("interval_ms", [10, 100, 250])
def test_data_flows_between_key_exchanges_that_follow_each_other_at_once(forward, interval_ms):
    run = forward(f"**.rekeyInterval = {interval_ms}ms\n**.payload.interval = 50ms\n**.idleTimeout = 0s")
    assert_whole(run, 300)
    assert run[CLIENT, "disconnectedAt:last"] < 20


@pytest.mark.parametrize(("carrier", "longest"), [("sctp", 1452), ("tcp", 32804)])
def test_packets_fit_the_mtu_only_with_streams(forward, carrier, longest):
    run = forward(f'*.carrier = "{carrier}"\n**.payload.size = 10000B')
    assert run[CLIENT, "dataBytesSent:max"] == longest


def test_one_write_is_one_packet_of_the_measured_size(forward):
    run = forward(
        '*.carrier = "tcp"\n**.cipher = "aes128-gcm@openssh.com"\n**.interval = 1s\n**.app[0].payload.startTime = 0s'
    )
    assert run[CLIENT, "dataBytesSent:sum"] == 300 * 1044


@pytest.mark.parametrize("carrier", ["tcp", "sctp"])
@pytest.mark.parametrize("forwarded", ["tcp", "sctp"])
def test_a_reader_that_never_reads_stops_its_writer_and_no_other(forward, carrier, forwarded):
    run = forward(f"""*.carrier = "{carrier}"
*.forwarded = "{forwarded}"
*.channels = 2
sim-time-limit = 60s
**.window = 128KiB
*.sendBuffer = 64KiB
*.receiveBuffer = 64KiB
*.server.app[0].payload.readRate = 0bps
*.client.app[0].payload.count = -1
*.client.app[1].payload.startTime = 30s
""")
    assert 128 * 1024 < run["client.app[0].payload", "bytesWritten:sum"] < 1.3e6
    run.assert_intact(300)


def test_a_destination_that_refuses_fails_only_its_own_connection(forward):
    run = forward("*.channels = 2\n*.server.app[0].port = 1\n*.client.app[0].payload.count = -1")
    assert run["client.app[0].payload", "failedAt:last"] < 1
    run.assert_intact(300)


def test_a_session_that_fails_takes_its_connections_with_it(forward):
    run = forward("*.outageStart = 100ms\n*.outageDuration = 1000s\n**.payload.count = -1")
    assert run["client.app[0].payload", "failedAt:last"] == run["client.ssh.payload", "failedAt:last"]
    assert run.received("completed:count") == 0
    assert run[SERVER, "channels:last"] == 0


@pytest.mark.parametrize("carrier", CARRIERS)
def test_a_packet_counts_as_delayed_for_a_loss_and_not_for_a_queue(forward, carrier):
    settings = f'*.carrier = "{carrier}"\n*.datarate = 1Mbps\n*.receiveBuffer = 32KiB\n**.maxPacketSize = 1000B\n'
    settings += "**.tcp.interfaceBackPressure = false\n"
    queued = forward(settings)
    assert queued[SERVER, "transitTime:mean"] > 0.1
    assert queued[SERVER, "delayed:mean"] == 0
    lossy = forward(f"{settings}*.outageStart = 1s\n*.outageDuration = 10ms")
    assert 1 < 300 * lossy[SERVER, "delayed:mean"] <= 2 * 32


def test_a_weighted_session_gets_more_through_a_lossy_link(forward):
    settings = "*.channels = 4\n*.lossRate = 0.01\n*.datarate = 100Mbps\n**.payload.size = 10kB\n**.idleTimeout = 0s\n"
    plain, weighted = (forward(f"{settings}**.weighted = {value}") for value in ("false", "true"))
    weighted.assert_intact(1200)
    assert 2.5 < plain[CLIENT, "disconnectedAt:last"] / weighted[CLIENT, "disconnectedAt:last"] < 5


def test_jitter_delays_frames_and_lets_none_overtake(forward):
    run = forward("**.jitter = 20ms\n**.payload.interval = 5ms")
    assert 0.02 < run[SERVER, "transitTime:mean"] < 0.05
    assert run[SERVER, "delayed:mean"] == 0


UDP = '*.forwarded = "udp"\n**.payload.interval = 20ms\n'


@pytest.mark.parametrize("direction", ["local", "remote"])
def test_udp_over_sctp_loses_datagrams_in_both_directions_and_delays_none(forward, direction):
    remote = '*.client.ssh.payload.remoteForwards = [{protocol: "udp", port: 8000, toPort: 9000}]' + REVERSED
    run = forward(f"{UDP}*.lossRate = 0.03\n**.rekeyBytes = 100kB\n{remote if direction == 'remote' else ''}")
    sender, receiver = ("client", "server") if direction == "local" else ("server", "client")
    delivered = run.received("bytesRead:count", receiver)
    assert 275 < delivered < 300
    run.assert_intact(delivered)
    assert run[f"{sender}.ssh.carrier", "abandonedMessages:count"] >= 300 - delivered
    assert run[f"{receiver}.ssh.security", "transitTime:mean"] < 0.015


def test_udp_over_sctp_recovers_from_a_burst_of_losses(forward):
    run = forward("""*.forwarded = "udp"
*.datarate = 10Mbps
*.delay = 25ms
**.payload.interval = 1.5ms
**.payload.size = 1400B
**.payload.count = 3000
""")
    assert run["client.ssh.carrier", "abandonedMessages:count"] > 0
    assert run.received("bytesRead:count") > 2700


def test_an_idle_udp_channel_closes_and_the_next_datagram_opens_another(forward):
    run = forward(f"**.payload.interval = 10s\n**.payload.count = 5\n**.udpIdleTimeout = 3s\n{UDP}")
    run.assert_intact(5)
    assert [run[SERVER, name] for name in ("channelsOpened:count", "channels:max", "channels:last")] == [5, 1, 0]


def test_udp_has_a_channel_for_each_source_up_to_the_limit(forward):
    refused = "*.client.app[2].payload.required = false"
    run = forward(f"{UDP}*.channels = 3\n*.client.app[*].port = 8000\n**.maxUdpChannels = 2\n{refused}")
    run.assert_intact(600)
    assert run["client.ssh.payload", "refused:count"] == 300


@pytest.mark.parametrize("carrier", ["TcpCarrier", "SctpCarrier"])
def test_ssh_protects_any_stack_and_ends_with_its_last_channel(simulate, carrier):
    run = simulate(f"""*.k = 0
*.lossRate = 0.02
**.hasSctp = true
**.app[*].security.typename = "Ssh"
**.app[*].carrier.typename = "{carrier}"
""")
    assert run.received("completed:count") == 1
    assert run["server.app[0].security", "disconnectedAt:last"] < run.received("transferTime:mean") + 2


def test_a_tun_device_runs_over_ssh_over_sctp_inside_tls(simulate):
    run = simulate("""*.k = 2
**.hasSctp = true
**.tunnel[1].security.typename = "Ssh"
**.tunnel[1].carrier.typename = "SctpCarrier"
""")
    assert run.received("completed:count") == 1
    assert run["client.tunnel[1].security", "dataBytesSent:sum"] > 300_000


def test_ends_that_share_no_cipher_stop_the_run(forwarding_refusal):
    message = forwarding_refusal('*.client.ssh.security.cipher = "aes128-ctr"')
    assert "aes128-ctr" in message
    assert "chacha20" in message


PINGS = """*.client.numApps = 2
*.client.app[1].typename = "Pinger"
*.client.app[1].duration = 10s
*.link.**.shaped = true
"""


@pytest.mark.parametrize(("nagle", "least_ms", "most_ms"), [("true", 130, 240), ("false", 99, 101)])
def test_only_a_tunnels_server_follows_nagles_rule(simulate, nagle, least_ms, most_ms):
    """OpenSSH's reply waits for the ACK of the reply before it, and a request never waits."""
    run = simulate(f"""{PINGS}*.layers = "ssh"
*.delay = 50ms
*.client.app[1].interval = 99ms
*.server.tunnel[0].nagle = {nagle}
""")
    assert least_ms < 1000 * run["client.app[1]", "rtt:median"] < most_ms


def test_a_tunnel_holds_the_peers_window_before_its_device_queues(simulate):
    def ping_s(settings):
        run = simulate(f"""{PINGS}{settings}*.layers = "ssh"
*.datarate = 10Mbps
**.tunnel[0].queueCapacity = 1
**.app[0].carrier.typename = "UdpCarrier"
*.client.app[0].typename = "MessageClient"
*.client.app[0].payload.size = 1472B
*.client.app[0].payload.interval = 500us
*.client.app[0].payload.duration = 10s
*.client.app[1].interval = 10.1ms
*.server.app[0].typename = "MessageServer"
""")
        return run["client.app[1]", "rtt:median"]

    window_s = 2**21 * 8 / 10e6 * (1540 / 1504) * (1514 / 1448)
    assert ping_s("") == pytest.approx(window_s, rel=0.05)
    assert ping_s("**.inputBuffer = 64KiB\n") < window_s / 4


def test_a_tunnel_drops_what_exceeds_the_rest_of_the_window(simulate):
    run = simulate('*.layers = "ssh"\n*.delay = 20ms\n**.window = 20kB')
    assert run["client.tunnel[0].security", "windowDrops:count"] > 0
    assert run.received("completed:count") == 1


def test_the_default_algorithms_are_openssh_9_2s(forwarding_refusal):
    message = forwarding_refusal('*.client.ssh.security.cipher = "aes128-ctr"')
    assert "sntrup761x25519-sha512@openssh.com, ed25519, aes128-ctr, umac-64-etm@openssh.com" in message
