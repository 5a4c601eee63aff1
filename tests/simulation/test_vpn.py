import pytest

IPSEC = "*.k = 0\n**.usesIpsec = true\n"
OPENVPN = '**.tunnel[0].security.typename = "OpenVpn"\n'
OVER_UDP = f'{OPENVPN}**.tunnel[0].carrier.typename = "UdpCarrier"\n'
TLS_13 = '"TLS_AES_256_GCM_SHA384"'
PING = '*.client.app[0].typename = "Pinger"\n**.app[0].duration = 1s\n*.server.numApps = 0\n'
GATEWAYS = """
network = tunnelsim.networks.GatewayToGateway
*.*Host[*].numApps = 1
*.clientHost[*].app[0].typename = "BulkClient"
*.clientHost[*].app[0].payload.size = 300000B
*.serverHost[*].app[0].typename = "BulkServer"
"""


def frames(run):
    return run["link.a$i.forward", "wireBytes:count"]


@pytest.mark.parametrize("protocol", ["esp", "ah"])
@pytest.mark.parametrize("mode", ["transport", "tunnel"])
def test_tcp_adapts_to_ipsec_and_nothing_is_fragmented(simulate, protocol, mode):
    run = simulate(f'{IPSEC}**.ipsec.protocol = "{protocol}"\n**.ipsec.mode = "{mode}"\n*.lossRate = 0.01')
    assert run.received("completed:count") == 1
    assert run["client.ipsec", "bytesSent:max"] == 1500
    assert frames(run) == run["client.ipsec", "bytesSent:count"]
    assert 0 < run["client.ipsec", "tooBig:count"] <= 10


def test_a_tunnel_that_ignores_dont_fragment_doubles_the_frames(simulate):
    run = simulate(f"{IPSEC}**.copyDontFragment = false")
    assert run.received("completed:count") == 1
    assert run["client.ipsec", "bytesSent:max"] == 1556
    assert frames(run) == pytest.approx(2 * 300000 / 1448, rel=0.03)


def test_ipsec_learns_a_routers_smaller_mtu(simulate):
    run = simulate(f"{IPSEC}*.hasRouter = true\n*.router.ppp[1].ppp.mtu = 1000B")
    assert run.received("completed:count") == 1
    assert run.wire_bytes() / frames(run) == pytest.approx(1014, rel=0.05)


@pytest.mark.parametrize("vpn", [IPSEC, OVER_UDP])
def test_gateways_carry_their_hosts_traffic(simulate, vpn):
    run = simulate(f"*.*Host[*].usesIpsec = false\n**.queue.packetCapacity = 1000\n{vpn}", base=GATEWAYS)
    assert run.total(r"serverHost.*payload", "completed:count") == 2
    protected = (
        ("client.ipsec", "bytesSent:count") if vpn == IPSEC else ("client.tunnel[0].security", "dataBytesSent:count")
    )
    assert run[protected] == pytest.approx(frames(run), abs=2)


def test_cleartext_that_the_policy_covers_is_dropped(simulate):
    careless = '*.client.ipsec.routes = ""\n**.required = false\nsim-time-limit = 5s\n'
    run = simulate(f"*.*Host[*].usesIpsec = false\n{careless}{IPSEC}", base=GATEWAYS)
    assert run["server.ipsec", "cleartextDrops:count"] == frames(run) > 0
    assert run.wire_bytes("reverse") == 0


def test_ends_with_other_ciphers_stop_the_run(refusal):
    assert "aes-256-gcm" in refusal(f'{IPSEC}*.client.ipsec.cipher = "aes-256-gcm"')
    assert "aes-128-cbc with hmac-sha1" in refusal(f'{OPENVPN}*.client.**.cipher = "AES-128-CBC"')
    assert "encryption = none" in refusal(
        '*.k = 0\n**.hasSctp = true\n**.carrier.typename = "SctpCarrier"\n*.client.**.encryption = "aes-128-cbc"'
    )


@pytest.mark.parametrize(("settings", "round_trips", "packet_bytes"), [(OVER_UDP, 3, 84 + 24), (OPENVPN, 4, 84 + 26)])
def test_openvpns_round_trips_and_sizes(simulate, settings, round_trips, packet_bytes):
    run = simulate(f"{settings}{PING}*.delay = 100ms\n**.nagle = false\n**.pollInterval = 0s\n**.suite = {TLS_13}")
    assert run["client.tunnel[0].payload", "upAt:last"] == pytest.approx(0.2 * round_trips, abs=0.01)
    assert run["client.tunnel[0].security", "dataBytesSent:sum"] == 10 * packet_bytes
    assert run["client.app[0]", "rtt:count"] == 10


@pytest.mark.parametrize(("delay", "up_at"), [("10ms", 1), ("200ms", 2)])
def test_openvpn_passes_data_from_the_next_whole_second(simulate, delay, up_at):
    run = simulate(f'*.layers = "openvpn"\n*.delay = {delay}')
    assert run["client.tunnel[0].payload", "upAt:last"] == up_at


@pytest.mark.parametrize("off_at", ["client", "server", "neither"])
@pytest.mark.parametrize(("layers", "mss", "added"), [("openvpn", 1400, 24), ("openvpn/tcp", 1386, 26)])
def test_mssfix_at_either_end_lowers_the_mss(simulate, layers, mss, added, off_at):
    run = simulate(f'*.layers = "{layers}"\n*.{off_at}.**.mssfix = 0B\n**.dataBytesSent.result-recording-modes = +max')
    assert run["client.tunnel[0].security", "dataBytesSent:max"] == mss + 40 + added


@pytest.mark.parametrize(("mssfix", "frames_per_segment"), [("1492B", 1), ("0B", 2)])
def test_mssfix_avoids_fragments(simulate, mssfix, frames_per_segment):
    run = simulate(f"{OVER_UDP}**.mssfix = {mssfix}\n**.queue.packetCapacity = 1000")
    packets = run["client.tunnel[0].security", "dataBytesSent:count"]
    assert frames(run) / packets == pytest.approx(frames_per_segment, rel=0.03)
    assert run.received("completed:count") == 1


def test_openvpn_gives_up_after_its_handshake_window(simulate):
    run = simulate(f'{OVER_UDP}**.link.startAfter = ""\n*.lossRate = 1\n**.required = false')
    assert run["client.tunnel[0].payload", "failedAt:last"] == 60


def test_encryption_chunk_fits_the_mtu_and_is_padded_to_blocks(simulate):
    sctp = '*.k = 0\n**.hasSctp = true\n**.carrier.typename = "SctpCarrier"\n**.writeSize = 1000B\n'
    plain, encrypted = (simulate(f'{sctp}**.encryption = "{cipher}"') for cipher in ("none", "aes-128-cbc"))
    # The INIT offers it in 52 bytes. Each packet gains its fields and the IV, and its 1016 bytes of DATA become 1024.
    assert encrypted.wire_bytes() - plain.wire_bytes() == 52 + 300 * (8 + 16 + 8)
    long = simulate(f'**.writeSize = 30000B\n{sctp}**.encryption = "aes-128-cbc"')
    assert frames(long) < 1.1 * 300000 / 1416
    assert long.received("completed:count") == 1
