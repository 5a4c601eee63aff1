import itertools
import math
import re

import pytest

from traffic import RENO

GATEWAYS = """
network = tunnelsim.networks.GatewayToGateway
*.client.numApps = 0
*.server.numApps = 0
*.*Host[*].numApps = 1
*.clientHost[*].app[0].typename = "BulkClient"
*.clientHost[*].app[0].payload.size = 300000B
*.serverHost[*].app[0].typename = "BulkServer"
"""


def tunnel_bytes(run, layer):
    return run[f"client.tunnel[{layer - 1}].security", "dataBytesSent:sum"]


@pytest.mark.parametrize("k", [0, 1, 2, 8])
def test_each_layer_carries_the_one_inside_it(simulate, k):
    run = simulate(f"*.k = {k}")
    assert run.received("completed:count") == 1
    sizes = [run.wire_bytes(), *(tunnel_bytes(run, layer) for layer in range(1, k + 1)), run.received("bytesRead:sum")]
    assert sizes[-1] == 300000
    assert all(outer > 1.03 * inner for outer, inner in itertools.pairwise(sizes))


@pytest.mark.parametrize("tcp", ["linux", "classic"])
def test_four_layers_survive_heavy_loss_and_delay(simulate, tcp):
    run = simulate(f'*.k = 4\n*.lossRate = 0.1\n*.delay = 50ms\n**.tcp.profile = "{tcp}"')
    assert run.received("completed:count") == 1
    assert run.received("bytesRead:sum") == 300000
    assert run["client.tunnel[0].carrier", "retransmissions:count"] > 20
    assert run["link.a$i.forward", "lostFrames:count"] / run["link.a$i.forward", "wireBytes:count"] == pytest.approx(
        0.1, abs=0.04
    )


def test_addresses_ports_and_suites_are_multitls(simulate):
    recorded = "\n".join(f"**.{name}.param-recording = true" for name in ("address", "port", "remoteAddress", "suite"))
    parameters = dict(
        re.findall(r"^par HostToHost\.(\S+ \S+) (.*)$", simulate(f"*.k = 5\n{recorded}").sca, re.MULTILINE)
    )

    def layers(host, name):
        return [parameters[f"{host}.tunnel[{index}].{name}"].strip('"\\') for index in range(5)]

    assert layers("server", "payload address") == [f"10.{layer}.1.1/24" for layer in range(1, 6)]
    assert layers("client", "payload address") == [f"10.{layer}.1.2/24" for layer in range(1, 6)]
    assert layers("client", "carrier remoteAddress")[1:] == [f"10.{layer}.1.1" for layer in range(1, 5)]
    assert layers("server", "carrier port") == [str(port) for port in range(11444, 11449)]
    assert layers("client", "security suite") == [
        "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256",
        "TLS_RSA_WITH_AES_128_CCM_8",
        "TLS_DHE_DSS_WITH_CAMELLIA_256_CBC_SHA256",
        "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
        "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256",
    ]


def test_suite_of_one_layer_changes_only_its_records(simulate):
    usual = simulate("*.k = 2")
    changed = simulate('*.k = 2\n**.tunnel[1].suite = "null-sha256"')
    records = usual["client.tunnel[1].security", "dataBytesSent:count"]
    assert tunnel_bytes(changed, 2) - tunnel_bytes(usual, 2) == pytest.approx((37 - 21) * records, rel=0.1)


@pytest.mark.parametrize("mtu", [88, 576, 9000])
def test_mtu_sets_the_segment_size_inside(simulate, mtu):
    run = simulate(f"*.k = 1\n**.tunnel[0].mtu = {mtu}B\n**.tunnel[0].queueCapacity = 100000")
    segments = math.ceil(300000 / (mtu - 52))
    assert run["client.tunnel[0].security", "dataBytesSent:count"] == pytest.approx(segments, abs=25)


def test_full_queue_drops_and_the_transfer_recovers(simulate):
    run = simulate("*.k = 1\n**.tunnel[0].queueCapacity = 10")
    drops = run["client.tunnel[0].payload", "queueDrops:count"]
    assert run["client.tunnel[0].payload", "queueLength:max"] == 10
    assert run["client.app[0].carrier", "retransmissions:count"] >= drops > 0
    assert run.received("bytesRead:sum") == 300000


def test_nagle_meets_delayed_acks_in_a_deep_stack(simulate):
    ping = '*.k = 4\n*.client.app[0].typename = "Pinger"\n*.client.app[0].interval = 200ms\n'
    assert simulate(ping)["client.app[0]", "rtt:mean"] > 0.04
    assert simulate(ping + "**.tunnel[*].nagle = false")["client.app[0]", "rtt:mean"] < 0.002


def test_ping_is_timed_however_late_its_reply(simulate):
    run = simulate('*.k = 0\n*.delay = 10s\n*.client.app[0].typename = "Pinger"\n*.client.app[0].duration = 30s')
    assert run["client.app[0]", "rtt:count"] == 300
    assert run["client.app[0]", "rtt:median"] == pytest.approx(20 + 2 * 98 * 8 / 20e6)


def test_first_tunnel_takes_three_round_trips_and_the_certificate_exchange_three_more(simulate):
    def up_at(settings):
        return simulate(f"*.k = 1\n*.delay = 100ms\n{settings}")["client.tunnel[0].payload", "upAt:last"]

    assert up_at("") == pytest.approx(0.6, abs=0.01)
    assert up_at("*.*.exchangeCertificates = true") == pytest.approx(1.2, abs=0.01)


def test_loss_waits_for_the_tunnels(simulate):
    run = simulate("*.k = 3\n*.lossRate = 1")
    assert run["client.tunnel[2].payload", "upAt:last"] < 1
    assert run.received("completed:count") == 0
    assert math.isnan(run.received("transferTime:mean"))


def test_tunnel_closes_with_close_notify_from_both_ends(simulate):
    kept = simulate("*.k = 1")
    closed = simulate("*.k = 1\n*.client.tunnel[0].payload.duration = 5s")
    for host in ("client", "server"):
        key = (f"{host}.tunnel[0].security", "handshakeBytesSent:sum")
        assert closed[key] - kept[key] == 5 + 2 + 16
        assert math.isnan(closed[f"{host}.tunnel[0].payload", "failedAt:last"])


@pytest.mark.parametrize("router", ["false", "true"])
@pytest.mark.parametrize("k", [0, 2])
def test_hosts_behind_gateways(simulate, k, router):
    run = simulate(f"{GATEWAYS}*.k = {k}\n*.numHosts = 3\n*.hasRouter = {router}\n*.lossRate = 0.01")
    assert [run.received("bytesRead:sum", f"serverHost[{host}]") for host in range(3)] == [300000] * 3
    if k > 0:
        assert tunnel_bytes(run, k) > 900000
        assert run[f"server.tunnel[{k - 1}].security", "dataBytesSent:count"] > 100  # the ACKs


def test_hosts_behind_gateways_learn_the_tunnels_mtu(simulate):
    def packets(discovery):
        run = simulate(f"{GATEWAYS}*.numHosts = 1\n**.tunnel[0].mtu = 1400B\n**.pathMtuDiscovery = {discovery}")
        assert run.received("bytesRead:sum", "serverHost[0]") == 300000
        return run["client.tunnel[0].security", "dataBytesSent:count"]

    assert packets("true") == pytest.approx(300000 / 1348, abs=25)
    assert packets("false") == pytest.approx(2 * 300000 / 1448, abs=25)


def test_routers_queue_drops_where_the_hosts_own_pushes_back(simulate):
    def retransmissions(router):
        run = simulate(f"*.k = 0\n{RENO}*.hasRouter = {router}\n*.client.app[0].payload.size = 2000000B")
        return run["client.app[0].carrier", "retransmissions:count"]

    assert retransmissions("false") == 0
    assert retransmissions("true") > 50
