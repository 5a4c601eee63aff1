"""IPv6 outside and inside the tunnels."""

import re

import pytest

from traffic import GATEWAYS, PATH, UDP, applications, call, messages, stock, stock_call, stock_transfer
from tunnelsim.common.paths import ROOT

OUTER, INNER = "*.outerIpVersion = 6\n", "*.innerIpVersion = 6\n"
BOTH = OUTER + INNER
MOBILE = "network = tunnelsim.networks.MobileAccess\n"
TUNNEL = "client.tunnel[0].payload"
FORWARD = "link.a$i.forward"
PING = '*.client.numApps = 1\n*.client.app[0].typename = "Pinger"\n*.client.app[0].duration = 1s\n'

pytestmark = pytest.mark.usefixtures("require_ipv6")


def arrived(run):
    return run.received("completed:count") == 1 and run.received("bytesRead:sum") == 300000


def test_the_manuals_example_runs(simulate):
    example = re.findall(r"```ini\n(.*?)```", (ROOT / "docs/ipv6.md").read_text(), re.DOTALL)[0]
    assert arrived(simulate(example))


@pytest.mark.parametrize("layers", ["plain", "esp", "dtls", "openvpn"])
@pytest.mark.parametrize(("versions", "more"), [(OUTER, 20), (INNER, 20), (BOTH, 40)])
def test_each_header_of_ipv6_adds_20_bytes_to_a_ping(simulate, layers, versions, more):
    def request_bytes(settings):
        short, long = (
            simulate(f'*.layers = "{layers}"\n{settings}*.client.app[0].duration = {seconds}s\n{PING}', base=PATH)
            for seconds in (3, 4)
        )
        assert long["client.app[0]", "rtt:count"] == 40
        return (long.wire_bytes() - short.wire_bytes()) / 10

    assert request_bytes(versions) - request_bytes("") == more


@pytest.mark.parametrize(
    ("layers", "mtu"),
    [("plain", 1500 - 48 - 4), ("esp", 1426), ("ah", 1500 - 40 - 32), ("wireguard", 1420), ("plain/sctp", 1428)],
)
def test_a_tunnels_mtu_leaves_room_for_the_outer_header(simulate, layers, mtu):
    run = simulate(f'*.layers = "{layers}"\n{BOTH}*.dropsFragments = true\n**.queue.packetCapacity = 1000')
    assert arrived(run)
    assert (run[TUNNEL, "mtu:last"], run[FORWARD, "lostFrames:count"]) == (mtu, 0)


@pytest.mark.parametrize("layers", ["tls", "dtls", "openvpn", "openvpn/tcp", "quic", "ssh/sctp", "ssh/quic"])
def test_nothing_is_fragmented_on_a_path_with_ethernets_mtu(simulate, layers):
    run = simulate(f'*.layers = "{layers}"\n{BOTH}*.dropsFragments = true')
    assert arrived(run)
    assert run[FORWARD, "lostFrames:count"] == 0


def test_deep_tunnels_keep_1280_bytes_and_fragment_outside(simulate):
    stack = '*.layers = "wireguard"\n*.k = 4\n'
    assert simulate(stack)["client.tunnel[3].payload", "mtu:last"] == 1500 - 4 * 80
    run = simulate(stack + INNER)
    assert arrived(run)
    assert run["client.tunnel[3].payload", "mtu:last"] == 1280


def test_a_long_datagram_is_cut_by_its_source_and_joined_again(simulate):
    run = simulate(
        f"*.k = 0\n{OUTER}", base=PATH + applications([messages(UDP, size="3000B", count=3, interval="1s")], k=0)
    )
    run.assert_intact(3)
    # A fragment has Ethernet's header, IPv6's and one of its own.
    assert (run[FORWARD, "wireBytes:count"], run.wire_bytes()) == (9, 3 * (3008 + 3 * (14 + 40 + 8)))


@pytest.mark.parametrize("layers", ["tls", "ssh/sctp", "esp", "wireguard", "openvpn", "dtls"])
def test_a_transfer_learns_of_a_small_mtu_from_the_router(simulate, layers):
    assert arrived(simulate(f'{MOBILE}*.layers = "{layers}"\n*.pathMtu = 1350B\n{BOTH}'))


def test_without_icmp_wireguard_meets_a_black_hole_that_ipv4_spares_it(simulate):
    settings = f'{MOBILE}*.layers = "wireguard"\n*.pathMtu = 1400B\n*.blocksIcmp = true\n**.required = false\n'
    settings += "sim-time-limit = 20s\n"
    assert arrived(simulate(settings))
    assert simulate(settings + OUTER).received("bytesRead:sum") == 0


def test_dtls_probes_no_lower_than_1280_bytes(simulate):
    settings = f"{MOBILE}*.k = 1\n*.pathMtu = 1300B\n*.blocksIcmp = true\n**.security.pathMtuDiscovery = true\n"
    traffic = "\n" + applications([call(duration="30s")])
    found = [
        simulate(settings + outer, base=traffic)["client.tunnel[0].security", "pathMtu:last"] for outer in ("", OUTER)
    ]
    assert found == [576, 1280]


@pytest.mark.parametrize("layers", ["wireguard", "quic"])
def test_a_tunnel_follows_its_client_to_a_new_address(simulate, layers):
    settings = f'{MOBILE}{BOTH}*.layers = "{layers}"\n*.cable.datarate = 1Mbps\n'
    run = simulate(settings + '*.client.roaming.schedule = [{at: 1s, down: "cable"}]')
    assert arrived(run)
    assert run["client.roaming", "handovers:count"] == 1


@pytest.mark.parametrize("layers", ["tls", "esp", "wireguard", "ssh/sctp"])
@pytest.mark.parametrize("how", ["crash", "shutdown"])
def test_a_tunnel_comes_back_after_its_gateways_restart(simulate, layers, how):
    script = f"<scenario><{how} t='5' module='server'/><startup t='9' module='server'/></scenario>"
    settings = (
        f'*.layers = "{layers}"\n**.reconnect = true\n*.hasScenario = true\n*.scenario.script = xml("{script}")\n'
    )
    settings += "**.silenceLimit = 20s\n" * (layers == "esp")
    settings += (
        f"*.client.app[0].interval = 1s\n*.client.app[0].duration = 100s\n{PING}include {ROOT}/ini/cpu/epyc.ini\n"
    )
    old, new = (simulate(versions + settings, base=PATH)["client.app[0]", "rtt:count"] for versions in ("", BOTH))
    assert 70 < old == new < 100


@pytest.mark.parametrize("kind", ["red", "codel", "fq_codel"])
@pytest.mark.parametrize("layers", ["", "esp"])
def test_a_queue_marks_ipv6_instead_of_dropping_it(simulate, kind, layers):
    settings = f'*.layers = "{layers}"\n' if layers else "*.k = 0\n"
    settings += f'{BOTH}*.hasRouter = true\n*.queueKind = "{kind}"\n**.useEcn = true\n**.tcp.ecn = true\n'
    run = simulate(settings + "*.routerQueueCapacity = 300\n*.delay = 10ms\n*.client.app[0].payload.size = 20MB")
    assert run["client.app[0].carrier", "markedWindows:count"] >= 2
    assert run["client.app[0].carrier", "retransmissions:count"] == 0


def test_fq_codel_tells_flows_of_ipv6_apart(simulate):
    settings = f'*.k = 0\n{OUTER}*.hasRouter = true\n*.client.numApps = 2\n*.client.app[1].typename = "Pinger"\n'
    settings += "*.client.app[0].payload.size = 5MB\n*.client.app[1].duration = 2s\n"
    shared, own = (
        simulate(f'{settings}*.queueKind = "{kind}"').columns["loaded_rtt_ms"] for kind in ("codel", "fq_codel")
    )
    assert own < shared / 3


@pytest.mark.parametrize("versions", [OUTER, INNER, BOTH])
def test_hosts_behind_gateways_use_the_inner_version(simulate, versions):
    settings = '*.*Host[0].numApps = 1\n*.clientHost[0].app[0].typename = "BulkClient"\n*.crossFlows = 1\n'
    settings += '*.serverHost[0].app[0].typename = "BulkServer"\n**.app[0].payload.size = 300000B\n'
    run = simulate(f'*.layers = "esp tls"\n{versions}{settings}', base=GATEWAYS)
    assert run.received("bytesRead:sum", "serverHost[0]") == 300000


def test_a_page_loads_through_a_proxy(simulate):
    old, new = (simulate(versions, base="\nnetwork = tunnelsim.networks.WebAccess\n") for versions in ("", BOTH))
    assert 1.01 < new.wire_bytes("reverse") / old.wire_bytes("reverse") < 1.06


def test_many_tunnels_set_up_at_once(simulate):
    base = '\nnetwork = tunnelsim.networks.ParallelTunnels\n*.pairs = 3\n*.layers = "dtls tls"\n*.datarate = 100kbps\n'
    assert simulate(BOTH, base=base).columns["setup_s"] > simulate("", base=base).columns["setup_s"]


@pytest.mark.parametrize("forwarded", ["tcp", "sctp", "udp"])
@pytest.mark.parametrize("versions", [OUTER, INNER])
def test_ssh_forwards_between_the_versions(forward, forwarded, versions):
    forward(f'{versions}*.forwarded = "{forwarded}"\n*.client.app[*].payload.interval = 5ms').assert_intact(300)


def test_sctp_has_a_path_on_each_link_and_fails_over(forward):
    run = forward(f"{OUTER}*.links = 2\n*.outageStart = 100ms\n*.outageDuration = 1000s")
    run.assert_intact(300)
    assert run.on_link(1) > run.on_link(0)


def test_one_gateway_serves_several_clients_and_a_lan(simulate, campus):
    settings = '**.hasIpv6 = true\n**.ipv6.typename = "TwinIpv6Layer"\n**.ipVersion = 6\n*.user[*].numApps = 1\n'
    ping = {"typename": '"Pinger"', "remoteAddress": '"files"', "startTime": "5s", "duration": "1s"}
    run = simulate(
        settings + "".join(f"*.user[*].app[0].{name} = {value}\n" for name, value in ping.items()), base=campus
    )
    assert run.total(r"user\[\d\]\.app\[0\]", "rtt:count") == 30


@pytest.mark.parametrize("pair", [stock_call(), stock_transfer("100000B")], ids=["udp", "tcp"])
def test_inets_own_applications_take_a_twin(simulate, refusal, pair):
    traffic = PATH + applications([pair])
    assert "Send it to fd00:a:1:1::1" in refusal(INNER, base=traffic)
    assert simulate(INNER, base=traffic.replace("10.1.1.1", "fd00:a:1:1::1")).columns["goodput_mbps"] > 0.06


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("*.outerIpVersion = 5", "outerIpVersion = 5: must be 4 or 6"),
        ("*.client.app[0].carrier.ipVersion = 6", "needs a host with hasIpv6 = true"),
        ('*.client.app[0].remoteAddress = "fd00:a:1:1::1"', "is an IPv6 address, and this module uses IPv4"),
        (f'{INNER}*.client.app[0].remoteAddress = "2001:db8::1"', "must be the twin of an IPv4 address"),
        (f'{INNER}*.client.app[0].remoteAddress = "server"', "leads around the tunnel"),
        (f'{OUTER}*.client.app[0].remoteAddress = "server%ppp0"', "which carries IPv6. Send it to fd00:c0:a8:"),
        (f'{INNER}*.client.app[0].remoteAddress = "server%ppp0"', "which carries IPv4. Send it to 192.168."),
        ("*.client.outerIpVersion = 6", "HostToHost.server, which has no IPv6"),
        ("*.client.ipVersion = 6\n*.client.outerIpVersion = 4", "HostToHost.server, which has no IPv6"),
        (f"{INNER}**.tunnel[0].mtu = 1200B", "1280"),
        (f"{OUTER}**.ppp.mtu = 1200B", "IPv6 needs at least 1280B"),
        (f'{INNER}*.layers = "quic quic"', "leave 1224 bytes of a packet, and IP needs 1280"),
        (f'{INNER}*.layers = "quic dtls/dccp"', "bytes of a packet, and IP needs 1280"),
        (f"{OUTER}*.k = 0\n**.usesIpsec = true", "Use the layer esp or ah instead"),
        (f"{OUTER}{MOBILE}*.k = 1\n*.hasNat = true", "a NAT translates only IPv4"),
        (f"{OUTER}{MOBILE}*.k = 1\n*.hasAdversary = true", "the adversary knows only IPv4"),
    ],
)
def test_what_cannot_work_is_refused(refusal, settings, cause):
    assert cause in refusal(settings)


def test_inets_own_application_cannot_pass_for_ipv6_on_a_bare_link(refusal):
    assert "which carries IPv6" in refusal(f"*.k = 0\n{OUTER}", base=PATH + applications([stock_call()], k=0))


def test_inets_own_sctp_client_is_refused(refusal):
    client = stock("SctpClient", "SctpServer", connectAddress='"server(ipv6)"')
    traffic = applications([client], k=0).replace('"server%ppp0"', '"server(ipv6)"')
    assert "Use a stack with an SctpCarrier" in refusal(f"*.k = 0\n{OUTER}*.*.hasSctp = true", base=PATH + traffic)


def test_cross_traffic_fits_a_frame(simulate):
    run = simulate(f"{OUTER}*.crossRate = 5Mbps\n*.dropsFragments = true")
    assert run[FORWARD, "lostFrames:count"] == 0 < run["crossServer.datagramSink.payload", "bytesRead:count"]


def test_a_ping_of_several_fragments_learns_the_paths_mtu(simulate):
    narrow = "*.hasRouter = true\n*.*outer.ppp[1].ppp.mtu = 1400B\n*.client.app[0].size = 4000B\n"
    run = simulate(f"*.k = 0\n{OUTER}{narrow}{PING}", base=PATH)
    assert run["client.app[0]", "rtt:count"] == 8  # each direction loses its first


def test_ipv6_inside_passes_a_nat_outside(simulate):
    assert arrived(simulate(f'{MOBILE}{INNER}*.layers = "wireguard"\n*.hasNat = true'))


def test_the_eavesdropper_reads_ipv6_too(simulate):
    settings = '*.hasEavesdropper = true\n*.layers = "plain"\n'
    assert simulate(settings + BOTH)["eavesdropper", "bytesExposed:sum"] == 300000
