"""DCCP under applications, under tunnels and through SSH."""

import re
import subprocess

import pytest

from traffic import PATH, applications, messages
from tunnelsim.common.paths import ROOT

DCCP = {"carrier.typename": '"DccpCarrier"'}
CLIENT, SERVER = "client.app[0].carrier", "server.app[0].carrier"
LINK = "*.datarate = 10Mbps\n*.delay = 10ms\n"
FORWARDED = '*.forwarded = "dccp"\n**.payload.interval = 20ms\n**.payload.size = 200B\n'
CPU = f"include {ROOT}/ini/cpu/epyc.ini\n"


def bare(receiver=None, down=False, **sender):
    pair = [messages(DCCP, receiver, **{"size": "1400B", "count": 1000} | sender)]
    return f"{PATH}*.k = 0\n{LINK}" + applications(*([[], pair] if down else [pair]), k=0)


def restart(host, how):
    script = f"<{how} t='2' module='{host}'/><startup t='3' module='{host}'/>"
    return f'**.hasStatus = true\n*.hasScenario = true\n*.scenario.script = xml("<scenario>{script}</scenario>")\n'


@pytest.mark.parametrize("cpu", ["", CPU])
def test_a_writer_waits_for_its_own_hosts_queue_and_loses_nothing(simulate, cpu):
    run = simulate(cpu, base=bare(count=2000))
    run.assert_intact(2000)
    assert 9 < run.columns["goodput_mbps"] < 9.7
    assert run.received("completed:count") == 1


def test_it_finds_each_loss_at_a_router_and_repairs_none(simulate):
    run = simulate("*.hasRouter = true\n*.routerQueueCapacity = 20", base=bare())
    assert 0 < run.columns["lost_messages"] == run[CLIENT, "losses:count"] < 40
    run.assert_intact(1000 - run.columns["lost_messages"])
    assert run.columns["goodput_mbps"] > 8


def test_two_connections_share_a_bottleneck_and_a_port(simulate):
    pair = messages(DCCP, size="1400B", duration="10s")
    base = f"{PATH}*.k = 0\n*.hasRouter = true\n*.routerQueueCapacity = 20\n{LINK}{applications([pair, pair], k=0)}"
    run = simulate("*.server.numApps = 1\n*.client.app[1].port = 6000", base=base)
    assert run.columns["fairness"] > 0.95
    assert run.columns["total_goodput_mbps"] > 9


def test_a_slow_reader_slows_the_sender_by_losses(simulate):
    run = simulate(base=bare({"readRate": "2Mbps"}))
    assert run.columns["goodput_mbps"] == pytest.approx(2, rel=0.05)
    assert 0 < run[SERVER, "overflows:count"] == run.columns["lost_messages"] < 200


def test_it_goes_on_after_an_outage_by_a_timeout(simulate):
    outage = "*.hasRouter = true\n*.delay = 50ms\n*.outageStart = 2s\n*.outageDuration = 1s"
    run = simulate(outage, base=bare(count=2000))
    assert run[CLIENT, "timeouts:count"] > 0
    assert 1 < run.columns["stall_s"] < 3
    assert run.received("completed:count") == 1


def test_echoes_return_on_the_same_connection(simulate):
    run = simulate(base=bare({"echo": "true"}, size="200B", interval="20ms", count=100))
    assert run["client.app[0].payload", "echoTime:count"] >= 98


@pytest.mark.parametrize(("version", "longest"), [(4, 1424), (6, 1404)])
@pytest.mark.usefixtures("require_ipv6")
def test_a_message_must_fit_a_packet(simulate, refusal, version, longest):
    simulate(f"*.outerIpVersion = {version}", base=bare(size=f"{longest}B", count=300)).assert_intact(300)
    error = refusal(f"*.outerIpVersion = {version}", base=bare(size=f"{longest + 1}B"))
    assert f"does not fit a DCCP packet, which holds {longest}" in error


def test_a_port_without_a_listener_refuses_and_one_port_has_one_listener(refusal):
    assert "connection refused" in refusal("*.client.app[0].port = 7", base=bare())
    twice = '*.server.numApps = 2\n*.server.app[*].typename = "MessageServer"\n*.server.app[*].port = 6000\n'
    assert "port 6000 is already taken" in refusal(f'{twice}**.carrier.typename = "DccpCarrier"', base=bare())


def test_a_bulk_transfer_is_refused(refusal):
    assert "reliable and ordered" in refusal('**.app[*].carrier.typename = "DccpCarrier"')


def test_a_server_that_has_crashed_resets_the_connection(simulate):
    run = simulate(f"**.required = false\n{restart('server', 'crash')}", base=bare(interval="20ms"))
    assert 3 < run.columns["gave_up_app_s"] < 5


@pytest.mark.parametrize("layers", ["wireguard", "tls"])
def test_it_runs_inside_a_tunnel(simulate, layers):
    run = simulate(f'*.layers = "{layers}"\n{LINK}', base=PATH + applications([messages(DCCP, count=300)]))
    run.assert_intact(300)


# Under a tunnel


@pytest.mark.parametrize("layers", ["plain/dccp", "dtls/dccp", "dtls/dccp dtls/dccp"])
@pytest.mark.parametrize("cpu", ["", CPU])
def test_a_tunnel_over_it_carries_a_transfer_under_loss(simulate, layers, cpu):
    run = simulate(f'*.layers = "{layers}"\n*.lossRate = 0.02\n{LINK}{cpu}')
    assert run.columns["completed"] == 1
    assert run.columns["retransmissions_app"] >= run["client.tunnel[0].carrier", "losses:count"] / 2 > 0
    assert run["client.tunnel[0].payload", "mtu:last"] <= 1424


def test_a_tunnel_over_it_spares_the_path_a_flood(simulate):
    flood = PATH + applications([messages({"carrier.typename": '"UdpCarrier"'}, interval="0.5ms", duration="3s")])
    runs = {
        word: simulate(f'*.layers = "{word}"\n*.hasRouter = true\n*.routerQueueCapacity = 20\n{LINK}', base=flood)
        for word in ("dtls", "dtls/dccp")
    }
    assert runs["dtls"].columns["tun_drops_layer1"] == 0
    assert runs["dtls/dccp"].columns["tun_drops_layer1"] > 0.95 * runs["dtls/dccp"].columns["lost_messages"] > 1000


@pytest.mark.parametrize("version", [4, 6])
@pytest.mark.usefixtures("require_ipv6")
def test_a_tunnel_over_it_follows_the_paths_mtu(simulate, version):
    narrow = f"*.hasRouter = true\n*.*outer.ppp[1].ppp.mtu = 1400B\n*.outerIpVersion = {version}\n**.logPackets = true"
    run = simulate(f'*.layers = "plain/dccp"\n{narrow}')
    assert run.columns["completed"] == 1
    assert 1290 < run["client.tunnel[0].payload", "mtu:last"] <= 1324


@pytest.mark.parametrize("layers", ["plain/dccp", "dtls/dccp"])
@pytest.mark.parametrize(("host", "how"), [("server", "crash"), ("server", "shutdown"), ("client", "crash")])
def test_a_tunnel_over_it_comes_back_after_a_restart(simulate, layers, host, how):
    ping = f'{PATH}*.server.numApps = 1\n*.server.app[0].typename = "Pinger"\n*.server.app[0].interval = 1s\n'
    ping += "*.server.app[0].duration = 90s\n"
    ping = ping.replace("server", "client") if host == "server" else ping
    run = simulate(f'*.layers = "{layers}"\n**.reconnect = true\nsim-time-limit = 100s\n{restart(host, how)}', ping)
    assert run.columns["reconnects"] == 1
    assert run.total(r"\w+\.app\[0\]", "rtt:count") > 25  # DTLS waits for a minute's silence


# Through SSH


@pytest.mark.parametrize(("carrier", "loses"), [("sctp", True), ("tcp", False)])
def test_ssh_forwards_it_unreliably_where_its_carrier_can(forward, carrier, loses):
    run = forward(f'{FORWARDED}*.carrier = "{carrier}"\n*.lossRate = 0.03')
    delivered = run.received("bytesRead:count")
    assert 275 < delivered < 300 if loses else delivered == 300
    run.assert_intact(delivered)


def test_its_channel_ends_with_its_connection_and_never_for_being_idle(forward):
    run = forward(f"**.payload.interval = 10s\n**.payload.count = 5\n**.udpIdleTimeout = 3s\n{FORWARDED}")
    run.assert_intact(5)
    assert [run["server.ssh.security", name] for name in ("channelsOpened:count", "channels:last")] == [1, 0]
    assert run.received("completed:count") == 1


def test_a_forward_to_a_closed_port_resets_the_application(forward):
    run = forward(f"*.server.app[0].port = 7\n**.required = false\n{FORWARDED}")
    assert run.columns["gave_up_app_s"] < 1


def test_a_full_channel_slows_a_saturated_sender(forward):
    run = forward('*.forwarded = "dccp"\n*.carrier = "tcp"\n**.app[0].payload.count = 6000')
    assert run.columns["goodput_mbps"] > 8
    assert 4000 < run.received("bytesRead:count") == 6000 - run["client.ssh.dccpLeg", "overflows:count"]


# Its bytes


@pytest.mark.parametrize("version", [4, 6])
@pytest.mark.usefixtures("require_tshark", "require_ipv6")
def test_tshark_reads_it(simulate, tmp_path, version):
    settings = f"**.capturePackets = true\n*.outerIpVersion = {version}\n*.hasRouter = true\n*.routerQueueCapacity = 9"
    run = simulate(settings, base=bare(count=200))
    fields = ["dccp.type", "dccp.checksum.status", "dccp.data_offset", "dccp.option_type", "_ws.malformed"]
    command = ["tshark", "-n", "-r", max(tmp_path.glob("run*-server-ppp0.pcap")), "-T", "fields"]
    command += [part for field in fields for part in ("-e", field)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    types, checksums, offsets, options, faults = zip(*(line.split("\t") for line in lines), strict=True)
    assert (types[:3], types[-2:]) == (("0", "1", "3"), ("6", "7"))
    assert [4 * int(offset) for offset in offsets[:3]] == [56, 80, 52]
    assert types.count("4") + types.count("2") == run.received("bytesRead:count")
    assert (set(checksums), set(faults)) == ({"1"}, {""})
    assert {"32", "35", "38"} <= set(",".join(options[3:]).split(","))


def test_its_packets_have_names_and_unfold(simulate):
    log = "cmdenv-express-mode = false\n**.namer.cmdenv-log-level = info\n**.cmdenv-log-level = off\n"
    output = simulate(f'{log}**.logPackets = true\n*.layers = "dtls/dccp"\n**.payload.size = 3000B').output
    assert "DCCP Request: " in output
    assert re.search(r"SYN in DTLS: .*DTLS ApplicationData.*DCCP DataAck, number \d+", output)
