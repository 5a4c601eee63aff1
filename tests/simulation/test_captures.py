"""tshark reads the pcap files."""

import subprocess
from collections import Counter

import pytest

pytestmark = pytest.mark.usefixtures("require_tshark")

CAPTURE = "**.capturePackets = true\n*.delay = 5ms\n*.client.app[*].payload.size = 30000B\n"
# Wireshark 4.0 takes the long keys of SSH's default exchange for malformed, OpenSSH's own too.
SHORT_KEYS = '**.keyExchange = "curve25519-sha256"\n'
CHECKS = ["ip.check_checksum:TRUE", "tcp.check_checksum:TRUE", "sctp.checksum:CRC 32c"]
# Wireshark has no way to recognise these by their content.
OVER_SCTP = {"tls/sctp": "sctp.port==11444,tls", "dtls/sctp": "sctp.port==11444,dtls"}


@pytest.fixture
def tshark(tmp_path):
    def read(interface, condition, *fields, decode=None):
        """The values of each field, in the packets of the last run that meet the condition."""
        capture = max(tmp_path.glob(f"run*-{interface}.pcap"))
        command = ["tshark", "-n", "-r", capture, "-Y", condition, "-T", "fields", *(["-d", decode] if decode else [])]
        command += [part for field in fields for part in ("-e", field)]
        command += [part for check in CHECKS for part in ("-o", check)]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
        return [value for line in lines for cell in line.split("\t") for value in cell.split(",") if value]

    return read


def faults(tshark, interface, decode=None, among="frame"):
    condition = f'{among} && (_ws.malformed || _ws.expert.severity == error || _ws.expert.group == "Checksum")'
    return tshark(interface, condition, "frame.number", "_ws.expert.message", decode=decode)


def bytes_sent(run, layer=0):
    return run.total(rf"client\.tunnel\[{layer}\]\.security", "dataBytesSent:sum") + sum(
        run.scalars.get((f"client.tunnel[{layer}].security", f"{kind}BytesSent:sum"), 0)
        for kind in ("handshake", "heartbeat", "control")
    )


FROM_CLIENT = "ip.src == 192.168.0.1"


@pytest.mark.parametrize(
    ("layers", "suite", "resumption"),
    [
        ("tls", "ECDHE-ECDSA-CHACHA20-POLY1305", "off"),
        ("tls", "AES128-CCM8", "always"),
        ("tls", "DHE-DSS-CAMELLIA256-SHA256", "off"),
        ("tls", "ECDH-ECDSA-AES128-GCM-SHA256", "off"),
        ("tls", "ECDHE-RSA-NULL-SHA", "off"),
        ("tls", "TLS_AES_256_GCM_SHA384", "off"),
        ("tls", "TLS_AES_128_GCM_SHA256", "always"),
        ("tls/sctp", "ECDHE-RSA-AES256-SHA", "off"),
        ("dtls", "ECDHE-ECDSA-CHACHA20-POLY1305", "off"),
        ("dtls", "DHE-RSA-AES128-SHA256", "off"),
        ("dtls", "AES128-SHA", "always"),
        ("dtls/sctp", "ECDHE-RSA-AES256-GCM-SHA384", "off"),
    ],
)
def test_records_have_the_models_lengths(simulate, tshark, layers, suite, resumption):
    run = simulate(f'{CAPTURE}*.layers = "{layers}"\n**.tunnel[0].suite = "{suite}"\n**.resumption = "{resumption}"')
    name, decode = layers.partition("/")[0], OVER_SCTP.get(layers)
    assert faults(tshark, "client-ppp0", decode) == []
    lengths = tshark("client-ppp0", FROM_CLIENT, f"{name}.record.length", decode=decode)
    assert sum(int(length) + {"tls": 5, "dtls": 13}[name] for length in lengths) == bytes_sent(run)
    assert {"1", "2"} <= set(tshark("client-ppp0", name, f"{name}.handshake.type", decode=decode))


def test_certificates_are_read_even_across_records_and_fragments(simulate, tshark):
    simulate(f'{CAPTURE}*.layers = "tls dtls"\n**.certificateSize = 20000B')
    for interface in ("client-ppp0", "client-tun0"):
        assert faults(tshark, interface) == []
        assert tshark(interface, "x509sat.uTF8String", "x509sat.uTF8String") == ["tunnelsim"] * 4


def test_heartbeats_and_a_renegotiation_are_records_too(simulate, tshark):
    settings = "**.pathMtuDiscovery = true\n*.client.**.renegotiationInterval = 30ms\n*.client.**.payload.duration = 1s"
    run = simulate(f'{CAPTURE}*.layers = "dtls"\n{settings}')
    assert faults(tshark, "client-ppp0") == []
    assert set(tshark("client-ppp0", "dtls", "dtls.record.content_type")) == {"20", "21", "22", "23", "24"}
    assert sum(int(length) + 13 for length in tshark("client-ppp0", FROM_CLIENT, "dtls.record.length")) == bytes_sent(
        run
    )


@pytest.mark.parametrize("carrier", ["tcp", "sctp"])
@pytest.mark.parametrize(
    ("cipher", "mac", "key", "exchange"),
    [
        ("chacha20-poly1305@openssh.com", "hmac-sha1", "ed25519", "curve25519-sha256"),
        ("aes256-ctr", "umac-128-etm@openssh.com", "rsa-3072", "curve25519-sha256"),
        ("aes128-ctr", "hmac-sha2-256-etm@openssh.com", "ecdsa-256", "ecdh-sha2-nistp256"),
        ("aes256-cbc", "hmac-sha1", "ed25519", "diffie-hellman-group14-sha256"),
    ],
)
def test_ssh(simulate, tshark, carrier, cipher, mac, key, exchange):
    choices = f'**.cipher = "{cipher}"\n**.mac = "{mac}"\n**.hostKey = "{key}"\n**.keyExchange = "{exchange}"'
    run = simulate(f'{CAPTURE}*.layers = "ssh/{carrier}"\n{choices}')
    assert faults(tshark, "client-ppp0") == []
    assert {"20", "21", "30", "31"} <= set(tshark("client-ppp0", "ssh", "ssh.message_code"))
    assert set(tshark("client-ppp0", "ssh", "ssh.encryption_algorithms_client_to_server")) == {cipher}
    if carrier == "tcp":
        assert sum(map(int, tshark("client-ppp0", FROM_CLIENT, "tcp.len"))) == bytes_sent(run)
    else:
        lengths = tshark("client-ppp0", FROM_CLIENT, "sctp.chunk_type", "sctp.chunk_length")
        assert len(lengths) > 40


@pytest.mark.parametrize(("layers", "field"), [("esp", "esp.sequence"), ("ah", "ah.sequence")])
def test_ipsec_layers(simulate, tshark, layers, field):
    run = simulate(f'{CAPTURE}*.layers = "{layers}"\n**.keying = "static"')
    assert faults(tshark, "client-ppp0") == []
    numbers = tshark("client-ppp0", FROM_CLIENT, field)
    assert list(map(int, numbers)) == list(range(1, len(numbers) + 1))
    assert sum(int(length) - 20 for length in tshark("client-ppp0", FROM_CLIENT, "frame.len")) == bytes_sent(run)
    assert bool(tshark("client-ppp0", "tcp", "tcp.port")) == (layers == "ah")


@pytest.mark.parametrize("protocol", ["esp", "ah"])
@pytest.mark.parametrize("mode", ["tunnel", "transport"])
def test_a_hosts_ipsec(simulate, tshark, protocol, mode):
    run = simulate(f'{CAPTURE}*.k = 0\n**.usesIpsec = true\n**.ipsec.protocol = "{protocol}"\n**.ipsec.mode = "{mode}"')
    assert faults(tshark, "client-ppp0") == []
    lengths = tshark("server-ppp0", f"{protocol} && ip.dst == 192.168.0.2", "frame.len")
    assert sum(map(int, lengths)) == run["client.ipsec", "bytesSent:sum"]


@pytest.mark.parametrize("form", ['*.layers = "esp"', '*.k = 0\n**.usesIpsec = true\n**.keying = "ikev2"'])
def test_ike_and_esp_in_udp(simulate, tshark, form):
    simulate(f'{CAPTURE}{form}\n**.ikeKey = "RSA-4096"\n**.forcesUdp = true\nsim-time-limit = 3601s')
    assert faults(tshark, "client-ppp0") == []
    assert tshark("client-ppp0", "isakmp", "isakmp.exchangetype") == ["34"] * 2 + ["35"] * 4 + ["36"] * 2 + ["37"] * 2
    assert tshark("client-ppp0", "isakmp", "isakmp.key_exchange.dh_group") == ["31"] * 2
    numbers = tshark("client-ppp0", f"{FROM_CLIENT} && udp.port == 4500", "esp.sequence")
    assert list(map(int, numbers)) == list(range(1, max(len(numbers), 20) + 1))


def test_wireguard(simulate, tshark):
    run = simulate(f'{CAPTURE}*.layers = "wireguard"\n*.server.**.loadThreshold = 0')
    assert faults(tshark, "client-ppp0") == []
    assert tshark("client-ppp0", "wg", "wg.type")[:5] == ["1", "3", "1", "2", "4"]
    counters = list(map(int, tshark("client-ppp0", FROM_CLIENT, "wg.counter")))
    assert counters == list(range(len(counters)))
    assert len(counters) > run["client.tunnel[0].security", "dataBytesSent:count"] > 20


@pytest.mark.parametrize("layers", ["quic", "ssh/quic"])
def test_quic(simulate, tshark, layers):
    simulate(f'{CAPTURE}*.layers = "{layers}"\nsim-time-limit = 5s')
    assert faults(tshark, "client-ppp0") == []
    assert tshark("client-ppp0", "udp && !quic", "frame.number") == []
    assert set(tshark("client-ppp0", "quic", "quic.long.packet_type")) == {"0", "2"}
    assert tshark("client-ppp0", "quic", "quic.header_form").count("0") > 20


# Wireshark 4.0 knows no DTLS 1.3, and reads only its ClientHello.
@pytest.mark.parametrize(
    ("layers", "offered", "shares"),
    [("tls", "X25519 X25519MLKEM768", ["32", "1216", "1120"]), ("dtls", "X25519MLKEM768", ["1216"])],
)
def test_post_quantum_hellos(simulate, tshark, layers, offered, shares):
    groups = f'*.client.**.group = "{offered}"\n**.group = "X25519MLKEM768"'
    simulate(f'{CAPTURE}*.layers = "{layers}"\n**.tunnel[0].suite = "TLS_AES_128_GCM_SHA256"\n{groups}')
    assert faults(tshark, "client-ppp0") == []
    assert (
        tshark("client-ppp0", layers, f"{layers}.handshake.extensions_key_share_key_exchange_length")[: len(shares)]
        == shares
    )


def test_connection_ids(simulate, tshark):
    run = simulate(f'{CAPTURE}*.layers = "dtls"\n**.connectionIds = true\n**.actsAsSocat = false')
    assert faults(tshark, "client-ppp0") == []
    ids = tshark("client-ppp0", FROM_CLIENT, "dtls.record.connection_id")
    assert (len(set(ids)), len(ids)) == (1, run["client.tunnel[0].security", "dataBytesSent:count"] + 1)


@pytest.mark.parametrize("layers", ["openvpn", "openvpn/tcp"])
def test_openvpn_shows_the_handshake_of_its_control_channel(simulate, tshark, layers):
    run = simulate(f'{CAPTURE}*.layers = "{layers}"')
    assert faults(tshark, "client-ppp0") == []
    assert {"1", "2"} == set(tshark("client-ppp0", "tls", "tls.handshake.type"))  # TLS 1.3 hides all but the hellos
    opcodes = Counter(tshark("client-ppp0", FROM_CLIENT, "openvpn.opcode"))
    assert opcodes["0x09"] == run["client.tunnel[0].security", "dataBytesSent:count"]


def test_sctp_with_loss_several_paths_and_new_addresses(forward, tshark):
    changes = '[{at: 100ms, add: "client%ppp1"}, {at: 200ms, primary: "client%ppp1"}]'
    forward(f"""
        **.capturePackets = true
        {SHORT_KEYS}
        *.links = 2
        *.lossRate = 0.05
        *.forwarded = "udp"
        **.ssh.carrier.authentication = "on"
        *.client.ssh.carrier.localAddresses = ""
        *.client.ssh.carrier.addressChanges = {changes}
        *.client.app[*].payload.interval = 5ms
    """)
    assert faults(tshark, "client-ppp0") == faults(tshark, "client-ppp1") == faults(tshark, "client-lo0") == []
    types = {*tshark("client-ppp0", "sctp", "sctp.chunk_type"), *tshark("client-ppp1", "sctp", "sctp.chunk_type")}
    assert {"0", "1", "2", "3", "4", "5", "10", "11", "15", "128", "192", "193"} <= types


def test_each_tun_device_shows_the_layer_inside(simulate, tshark):
    simulate(f'{CAPTURE}{SHORT_KEYS}*.layers = "ssh/sctp dtls tls"\n*.lossRate = 0.02')
    for interface, protocol in [("ppp0", "ssh"), ("tun0", "dtls"), ("tun1", "tls"), ("tun2", "tcp.port == 5201")]:
        for host in ("client", "server"):
            assert faults(tshark, f"{host}-{interface}") == []
            assert tshark(f"{host}-{interface}", protocol, "frame.number")


def test_capturing_and_naming_change_no_result(simulate):
    settings = '*.layers = "ssh/sctp dtls tls"\n*.lossRate = 0.02\n'
    results = [simulate(settings + extra) for extra in ("", "**.capturePackets = true\n**.logPackets = true")]
    assert results[0].received("transferTime:mean") == results[1].received("transferTime:mean")
    assert results[0].wire_bytes() == results[1].wire_bytes()


def test_inets_own_checksums_and_recorder_work_on_the_models_packets(simulator, simulate, tshark, campus, tmp_path):
    # A debug build checks a header's length against INET's serializer, which knows only PPP's own.
    overhead = "**.ppp.frameOverhead = 7B" if simulator.mode == "debug" else ""
    settings = f"""
        **.checksumMode = "computed"
        {overhead}
        *.internet.numPcapRecorders = 1
        *.internet.pcapRecorder[0].pcapFile = "{tmp_path}/run-inet.pcap"
        *.gateway.capturePackets = true
    """
    assert simulate(settings, base=campus)["files.app[0].payload", "completed:count"] == 3
    assert "1" in tshark("inet", "dtls", "dtls.handshake.type")
    assert faults(tshark, "gateway-eth0") == []
    assert {"10.2.1.2", "10.2.3.2", "172.17.0.2"} <= set(tshark("gateway-eth0", "tcp", "ip.src"))


def test_a_long_ssh_session_has_no_malformed_packet(simulate, tshark):
    simulate(f'*.client.app[*].payload.size = 2MB\n{CAPTURE}{SHORT_KEYS}*.layers = "ssh/sctp"')
    assert len(tshark("client-ppp0", f"ssh && {FROM_CLIENT}", "frame.number")) > 1200
    assert faults(tshark, "client-ppp0") == []


@pytest.mark.parametrize("logs", ["true", "false"])
def test_ecn_bits(simulate, tshark, logs):
    """A connection that logs hands its segments to IP in another way."""
    queue = '*.hasRouter = true\n*.router.ppp[1].queue.typename = "RedDropperQueue"\n**.useEcn = true\n**.wq = 1\n'
    queue += "**.minth = 4\n**.maxth = 5\n**.red.packetCapacity = 100\n"
    log = f"cmdenv-express-mode = {'false' if logs == 'true' else 'true'}\n"
    simulate(f"{log}*.k = 0\n**.tcp.ecn = true\n*.lossRate = 0.02\n**.payload.size = 200kB\n{queue}{CAPTURE}")
    assert faults(tshark, "server-ppp0") == []
    assert tshark("client-ppp0", "tcp.flags.syn == 1", "tcp.flags") == ["0x00c2", "0x0052"]
    data = tshark("client-ppp0", "tcp.len > 0", "tcp.seq", "ip.dsfield.ecn")
    numbers, fields = data[::2], data[1::2]
    assert fields == ["0" if number in numbers[:index] else "2" for index, number in enumerate(numbers)]
    assert "0" in fields
    assert set(tshark("client-ppp0", "tcp.len == 0", "ip.dsfield.ecn")) == {"0"}
    marked, echoed, announced = (
        tshark("server-ppp0", f"tcp.flags.syn == 0 && {bit}", "frame.number")
        for bit in ("ip.dsfield.ecn == 3", "tcp.flags.ece == 1", "tcp.flags.cwr == 1")
    )
    assert int(marked[0]) < int(echoed[0]) < int(announced[0])


@pytest.mark.usefixtures("require_ipv6")
@pytest.mark.parametrize("layers", ["tls", "dtls", "wireguard", "esp", "ah", "openvpn", "plain/sctp"])
def test_ipv6_outside_and_inside(simulate, tshark, layers):
    ping = '*.client.numApps = 2\n*.client.app[1].typename = "Pinger"\n*.client.app[1].duration = 1s\n'
    narrow = "*.hasRouter = true\n*.*outer.ppp[1].ppp.mtu = 1400B\n**.actsAsSocat = false\n"
    simulate(f'{ping}{CAPTURE}{narrow}*.layers = "{layers}"\n*.outerIpVersion = 6\n*.innerIpVersion = 6')
    # tshark takes segments that are cut shorter and resent at once for reordered ones, and objects to their overlap.
    whole = "!ipv6.fraghdr && !(icmpv6.type == 2) && !tcp.analysis.out_of_order"
    for interface in ("client-ppp0", "server-tun0"):
        assert faults(tshark, interface, among=whole) == []
        assert tshark(interface, "ip", "frame.number") == []
    assert set(tshark("client-ppp0", "icmpv6.type == 2", "icmpv6.mtu")) == {"1400"}
    assert set(tshark("server-tun0", "icmpv6.type == 128", "ipv6.src")) == {"fd00:a:1:1::2"}


def test_interleaved_chunks(simulate, tshark):
    settings = '*.layers = "plain/sctp"\n**.interleaving = true\n*.lossRate = 0.05\n'
    run = simulate(f"{settings}*.client.app[*].payload.size = 300000B\n{CAPTURE}")
    assert faults(tshark, "client-ppp0") == []
    kinds = Counter(tshark("client-ppp0", FROM_CLIENT, "sctp.chunk_type"))
    assert kinds["0"] == kinds["192"] == 0
    assert kinds["64"] > 200
    assert kinds["194"] > 0 < run["client.tunnel[0].carrier", "abandonedMessages:count"]
