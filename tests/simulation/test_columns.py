"""A column of runs.csv means the same for any traffic."""

import math
import random

import pytest

from traffic import (
    GATEWAYS,
    PATH,
    RENO,
    UDP,
    applications,
    call,
    messages,
    stock,
    stock_call,
    stock_exchange,
    stock_transfer,
    transfer,
)
from tunnelsim.common.paths import PROFILES

CALL_MBPS = 0.0688
DTLS = '*.layers = "dtls"\n*.delay = 10ms\n'


@pytest.fixture
def columns(simulate):
    def run(settings="", base=PATH, **traffic):
        return simulate(f"{settings}\n{applications(**traffic)}", base=base).columns

    return run


def empty(row):
    return {name for name, value in row.items() if math.isnan(value)}


@pytest.mark.parametrize(
    "beside", [call(duration="5s"), call(duration="5s", receiver={"duration": "5s"}), stock_call()]
)
def test_a_call_beside_a_transfer_leaves_the_transfers_columns(columns, beside):
    row = columns(f"{DTLS}**.queue.packetCapacity = 5000", up=[transfer(duration="5s"), beside])
    assert [row["goodput_mbps"], row["total_goodput_mbps"]] == pytest.approx([18.2, 18.2], rel=0.015)
    assert (row["completed"], row["lost_messages"]) == (1, 0)
    assert row["stall_s"] < 0.2


@pytest.mark.parametrize(("interval_ms", "count"), [(100, 2000), (1, 2000), (100, 5)])
def test_datagrams_arrive_at_the_rate_at_which_they_are_sent(simulate, interval_ms, count):
    flow = messages(UDP, interval=f"{interval_ms}ms", count=count)
    run = simulate('*.layers = "dtls"\n*.delay = 300ms\n' + applications([flow]), base=PATH)
    rates = [run.columns["goodput_mbps"], run.columns["total_goodput_mbps"], run.received("goodput:mean") / 1e6]
    assert rates == pytest.approx([8 / interval_ms] * 3, rel=0.001)
    assert run.columns["lost_messages"] == 0
    assert run.columns["message_delay_ms"] == pytest.approx(300.44, abs=0.01)
    assert {"completed", "transfer_s", "gave_up_app_s"} <= empty(run.columns)


def test_a_transfer_has_no_messages_and_a_ping_no_goodput(columns, simulate):
    assert empty(columns(up=[transfer(size="100kB")])) == {
        *("lost_messages", "message_delay_ms", "gave_up_app_s", "gave_up_layer1_s", "loaded_rtt_ms")
    }
    ping = simulate('*.client.app[0].typename = "Pinger"').columns
    assert {"completed", "goodput_mbps", "total_goodput_mbps", "stall_s", "forward_wire_per_payload"} <= empty(ping)


def test_the_total_of_flows_that_end_at_different_times_fits_the_link(forward):
    row = forward('*.carrier = "tcp"\n*.channels = 100\n**.payload.size = 10kB\n**.payload.count = 2').columns
    assert 8.5 < row["total_goodput_mbps"] < 10
    assert (row["completed"], row["lost_messages"]) == (100, 0)


def test_the_total_leaves_out_the_pause_between_two_transfers(columns):
    row = columns(up=[transfer(size="1MB"), transfer(size="1MB", startTime="60s")])
    assert row["total_goodput_mbps"] == pytest.approx(row["goodput_mbps"], rel=0.001)
    assert row["goodput_mbps"] == pytest.approx(18.2, rel=0.01)


@pytest.mark.parametrize("flow", [call(count=500), stock_call()], ids=["own", "stock"])
def test_lost_messages_are_those_that_the_link_dropped(simulate, flow):
    run = simulate(f"{DTLS}*.lossRate = 0.1\n{applications([flow])}", base=PATH)
    assert run.columns["lost_messages"] == run["link.a$i.forward", "lostFrames:count"] > 0


@pytest.mark.parametrize(
    "flow",
    [
        call(count=100, receiver={"echo": "true"}),
        stock_call("UdpEchoApp"),
        (call(count=100)[0], stock("", "UdpEchoApp")[1]),
    ],
    ids=["own", "stock", "mixed"],
)
def test_a_message_whose_echo_is_lost_counts_as_lost(simulate, flow):
    run = simulate(f"{DTLS}**.reverse.lossRate = 0.2\n{applications([flow])}", base=PATH)
    dropped = run["link.b$i.reverse", "lostFrames:count"]
    # The last two echoes come too late for their sender in any case.
    assert 10 < dropped - 2 <= run.columns["lost_messages"] <= dropped
    assert run.columns["total_goodput_mbps"] == pytest.approx(CALL_MBPS, rel=0.001)


def test_messages_on_their_way_at_the_time_limit_are_not_lost(columns):
    row = columns('*.layers = "dtls"\n*.delay = 200ms\nsim-time-limit = 10s', up=[call()])
    assert row["lost_messages"] == 0
    assert row["goodput_mbps"] == pytest.approx(CALL_MBPS, rel=0.003)


def test_an_outage_that_lasts_to_a_calls_end_is_its_stall(columns):
    row = columns(f"{DTLS}*.outageStart = 3.99s\n*.outageDuration = 100s", up=[call(count=500)])
    assert row["lost_messages"] == 300
    assert [row["goodput_mbps"], row["stall_s"]] == pytest.approx([0.4 * CALL_MBPS, 6], rel=0.01)


def test_a_receiver_that_ends_its_measurement_makes_no_failure(columns):
    row = columns("*.k = 0", up=[messages(receiver={"warmup": "1s", "duration": "2s"})], k=0)
    assert row["goodput_mbps"] == pytest.approx(20 * 1448 / 1514, rel=0.005)
    assert row["lost_messages"] == 0
    assert {"completed", "gave_up_app_s"} <= empty(row)


@pytest.mark.parametrize(
    "flow",
    [stock_transfer("1MB"), stock_transfer("1MB", "TcpEchoApp"), (transfer(size="1MB")[0], stock_transfer("")[1])],
    ids=["sink", "echo", "own sender"],
)
def test_a_stock_transfer_has_the_columns_of_our_own(columns, flow):
    own, row = (columns("*.k = 1\n*.datarate = 5Mbps", up=[pair]) for pair in (transfer(size="1MB"), flow))
    for name in ("completed", "goodput_mbps", "total_goodput_mbps", "transfer_s"):
        assert row[name] == pytest.approx(own[name], rel=0.06 if "Echo" in str(flow) else 0.005), name


def test_a_stock_association_has_a_goodput(columns):
    pair = stock("SctpClient", "SctpServer", requestLength=1000, numRequestsPerSession=500, startTime="1s")
    row = columns("*.k = 0\n**.hasSctp = true\n*.datarate = 2Mbps", up=[pair], k=0)
    assert row["completed"] == 1
    assert row["goodput_mbps"] == pytest.approx(2 * 1000 / 1062, rel=0.1)


def test_a_request_is_no_transfer(columns):
    row = columns(up=[stock_exchange(1, "1MB", "1s")])
    assert (row["completed"], row["goodput_mbps"]) == pytest.approx((1, 18.2), rel=0.01)


@pytest.mark.parametrize("end", ["*.outageStart = 3s\n*.outageDuration = inf s", "sim-time-limit = 3s"])
def test_a_session_that_stops_between_two_requests_is_not_complete(columns, end):
    row = columns(f"*.k = 0\n{end}", up=[stock_exchange(3, "50kB", "5s")], k=0)
    assert row["completed"] == 0
    assert "transfer_s" in empty(row)


def test_a_warmup_leaves_out_earlier_stalls_and_losses(columns):
    row = columns(f"{DTLS}*.outageStart = 1s\n*.outageDuration = 2s\nwarmup-period = 5s", up=[call(count=500)])
    assert [row["lost_messages"], row["stall_s"], row["goodput_mbps"]] == pytest.approx([0, 0.02, CALL_MBPS], rel=0.01)


def test_the_wire_counts_before_the_innermost_tunnel_is_up(columns):
    row = columns("*.k = 2\n*.client.tunnel[1].payload.startTime = 60s", up=[transfer(size="1MB")])
    assert row["forward_wire_per_payload"] == pytest.approx(1.1, rel=0.005)


def test_a_page_is_a_download(simulate):
    page = "**.page = [{objects: 1, size: 2MB}]\n*.datarate = 5Mbps\n*.lossRate = 0.01\n"
    run = simulate(page, base="\nnetwork = tunnelsim.networks.WebAccess\n")
    assert run.columns["completed"] == 1
    assert run.columns["goodput_mbps"] == pytest.approx(16 / run.columns["load_s"], rel=0.05)
    assert 1.1 < run.columns["reverse_wire_per_payload"] < 1.2  # one link's bytes, of the two in a row
    assert run.columns["retransmissions_layer1"] == run["server.tunnel[0].carrier", "retransmissions:count"] > 0


def test_inets_ping_has_a_median(simulate):
    ping = '*.client.app[0].typename = "PingApp"\n**.destAddr = "10.1.1.1"\n**.count = 5\n**.app[0].startTime = 1s'
    assert simulate(f"{DTLS}{ping}").columns["loaded_rtt_ms"] == pytest.approx(20.1, abs=0.1)


@pytest.mark.parametrize(
    "pinger",
    [
        '**.app[1].typename = "Pinger"\n*.client.app[1].duration = {}s',
        '**.app[1].typename = "PingApp"\n**.destAddr = "10.1.1.1"\n**.sendInterval = 100ms\n**.count = {}0',
    ],
)
def test_pings_after_a_transfer_are_not_under_load(simulate, pinger):
    def ping(seconds):
        settings = f"*.delay = 10ms\n*.client.numApps = 2\n*.client.app[0].payload.size = 5MB\n{pinger.format(seconds)}"
        run = simulate(RENO + settings)
        return run.columns["loaded_rtt_ms"], run["client.app[1]", "rtt:median"] * 1e3

    (short, _), (long, of_all) = ping(4), ping(20)
    assert of_all == pytest.approx(20.1, abs=0.1)
    assert short == long > 100


def test_pings_that_meet_no_load_leave_the_column_empty(simulate):
    run = simulate('*.client.numApps = 2\n**.app[1].typename = "Pinger"\n*.client.app[1].startTime = 5s')
    assert run["client.app[1]", "rtt:count"] == 100
    assert math.isnan(run.columns.get("loaded_rtt_ms", math.nan))


def test_an_idle_tunnels_heartbeats_are_no_cost_of_the_transfer(columns):
    def row(interval):
        settings = f"{DTLS}**.heartbeatInterval = {interval}\ninclude {PROFILES}/epyc.ini"
        return columns(settings, up=[transfer(size="100kB", startTime="100s")])

    quiet, beating = row("inf s"), row("1s")
    for name in ("forward_wire_per_payload", "reverse_wire_per_payload", "cpu_pct"):
        assert beating[name] == pytest.approx(quiet[name], rel=0.05), name
    assert quiet["cpu_pct"] > 0.1


def test_the_exchange_of_certificates_is_no_transfer(columns):
    row = columns("*.*.exchangeCertificates = true", up=[transfer(size="1MB")])
    assert (row["completed"], row["goodput_mbps"]) == pytest.approx((1, 18.2), rel=0.01)


def mirrored(row):
    swap = {"forward_wire_per_payload": "reverse_wire_per_payload"}
    swap |= {second: first for first, second in swap.items()}
    return {swap.get(name, name): value for name, value in row.items()}


@pytest.mark.parametrize("gateways", [False, True], ids=["hosts", "gateways"])
@pytest.mark.parametrize("layers", ["dtls", "tls"])
def test_a_download_meets_a_routers_queue_as_an_upload_does(columns, layers, gateways):
    path = f'{RENO}*.layers = "{layers}"\n*.hasRouter = true\n*.datarate = 50Mbps\n*.delay = 50ms\n'
    flows = [transfer(size="10MB", startTime="1s")]
    up, down = (
        columns(path, GATEWAYS if gateways else PATH, gateways=gateways, **{way: flows}) for way in ("up", "down")
    )
    assert up.get("retransmissions_layer1", up["retransmissions_app"]) > 50
    assert mirrored(down) == pytest.approx(up, rel=0.001 if layers == "dtls" else 0.3, nan_ok=True)


WORDS = ["tls", "dtls", "ssh", "openvpn", "openvpn/tcp", "esp", "plain/sctp", "ssh/sctp", "dtls/sctp"]


def random_flow(chance):
    start = f"{chance.uniform(2, 4):.3f}s"
    size = f"{chance.choice([5, 50, 400])}kB"
    return chance.choice(
        [
            transfer(size=size, startTime=start),
            transfer(duration="1s", startTime=start),
            messages(count=chance.choice([2, 200]), startTime=start),
            messages(count=50, interval="20ms", startTime=start),
            messages(UDP, count=chance.choice([3, 300]), interval=chance.choice(["1ms", "10ms"]), startTime=start),
            stock_transfer(size),
            stock_call(),
        ]
    )


def random_scenario(seed):
    chance = random.Random(seed)
    k, rate = chance.randint(0, 2), chance.choice([2, 5, 10])
    settings = f"""seed-set = {seed}
*.layers = "{" ".join(chance.choices(WORDS, k=2))}"
*.k = {k}
*.datarate = {rate}Mbps
*.delay = {chance.choice([0, 5, 40])}ms
*.hasRouter = {chance.choice(["true", "false"])}
sim-time-limit = 300s
"""
    return settings, k, rate, [random_flow(chance) for _ in range(chance.randint(1, 4))]


@pytest.mark.parametrize("seed", range(24))
def test_no_total_exceeds_the_link_and_nothing_that_arrived_is_lost(simulate, seed):
    settings, k, rate, flows = random_scenario(seed)
    way = ("up", "down")[seed % 2]
    run = simulate(f"{settings}*.lossRate = {seed % 3 * 0.03}\n{applications(k=k, **{way: flows})}", base=PATH)
    assert 0 < run.columns["total_goodput_mbps"] <= rate
    assert 0 < run.columns["goodput_mbps"] <= rate

    # As the applications themselves have counted.
    missing = []
    source, target = ("client", "server") if way == "up" else ("server", "client")
    for index, (sender, _) in enumerate(flows):
        ends = f"{source}.app[{index}]", f"{target}.app[{index}]"
        if sender["typename"] == '"MessageClient"':
            missing.append(
                run[f"{ends[0]}.payload", "bytesWritten:count"] - run[f"{ends[1]}.payload", "bytesRead:count"]
            )
        elif sender["typename"] == '"UdpBasicApp"':
            missing.append(run[ends[0], "packetSent:count"] - run[ends[1], "packetReceived:count"])
    assert run.columns["lost_messages"] == pytest.approx(sum(missing) if missing else math.nan, nan_ok=True)


@pytest.mark.parametrize("seed", range(100, 112))
def test_a_mirrored_scenario_gives_the_mirrored_result(columns, seed):
    settings, k, _, flows = random_scenario(seed)
    # A tunnel's two ends have sent different handshakes, so only one without a window of its own mirrors exactly.
    layers = " ".join(random.Random(seed).choices(["dtls", "openvpn", "esp", "ah"], k=2))
    half = len(flows) // 2
    one, other = (
        columns(f'*.layers = "{layers}"', PATH + settings, k=k, up=up, down=down)
        for up, down in ((flows[:half], flows[half:]), (flows[half:], flows[:half]))
    )
    assert mirrored(other) == pytest.approx(one, rel=0.02, nan_ok=True)
