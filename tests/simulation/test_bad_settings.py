import pytest

from tunnelsim.common.paths import PROFILES

CPU = f"\ninclude {PROFILES}/epyc.ini"
BOARD = f"\n*.k = 0\ninclude {PROFILES}/cortex-a9.ini"
IPSEC = "*.k = 0\n**.usesIpsec = true\n"
VTTLS = '*.k = 0\n**.app[0].security.typename = "VtTls"\n'
OPENVPN = '**.tunnel[0].security.typename = "OpenVpn"\n'

CASES = {
    "no cores": ("**.cores = 0" + CPU, "cores = 0", "from 1"),
    "negative cost": ("**.packetCost = -1us" + CPU, "packetCost", "from 0s"),
    "negative cost of a cipher": ('**.algorithms = [{name: "x", perByte: -1ns}]' + CPU, '"x"', "`perByte`", "from 0s"),
    "cost without a unit": ('**.algorithms = [{name: "x", perCall: 5}]' + CPU, "`perCall`"),
    "suite without a cost": ('**.suite = "SEED-SHA"' + CPU, "SEED-SHA", "no cost for seed-cbc", "aes-128-gcm"),
    "key without a cost": ('*.k = 2\n**.tunnel[1].**.certificateKey = "RSA-8192"' + CPU, "no cost for rsa-8192"),
    "SSH's MAC without a cost": (
        '**.security.typename = "Ssh"\n**.cipher = "aes128-ctr"\n**.mac = "umac-128@openssh.com"' + CPU,
        "mac",
        "no cost for umac-128",
    ),
    "ESP's cipher without a cost": (IPSEC + '**.cipher = "aes-128-ctr"' + BOARD, "cipher", "no cost for aes-128-ctr"),
    "engine without a CPU": ("*.server.hasCpu = false" + BOARD, "hasCpu"),
    "engine's unknown cipher": (
        '**.accelerator.algorithms = "aes"' + BOARD,
        "accelerator.algorithms",
        "no cost for aes",
    ),
    "engine without a rate": ("**.accelerator.rate = 0bps" + BOARD, "rate = 0"),
    "IPsec that protects nothing": (IPSEC + '**.cipher = "none"\n**.mac = "none"', "mac", "RFC 4303"),
    "IPsec at one end": ("*.k = 0\n*.client.usesIpsec = true", "server.usesIpsec"),
    "routes in transport mode": (IPSEC + '**.mode = "transport"\n**.routes = "10.0.0.0/8"', "routes", "transport mode"),
    "OpenVPN's unknown cipher": (OPENVPN + '**.cipher = "BF-CBC"', "BF-CBC", "aes-256-gcm"),
    "too few suites": (VTTLS + "**.security.k = 3", "suite", "k = 3"),
    "certificates for too few": (VTTLS + '**.certificateKey = "P-256"', "certificateKey", "only 1"),
    "vtTLS 1.3": (VTTLS + '**.suite = "TLS_AES_128_GCM_SHA256 AES128-SHA"', "TLS 1.2"),
    "unknown mechanism": ('*.hasEavesdropper = true\n**.schedule = [{at: 1s, breaks: "ROT13"}]', "ROT13", "CAMELLIA"),
    "empty page": ('*.client.app[0].typename = "WebClient"\n**.page = []', "page", "at least one level"),
    "unknown suite": ('**.tunnel[0].suite = "ROT13"', "suite", "ROT13", "AES128-CCM8"),
    "negative k": ("*.k = -1", ".k = -1", "from 0 to 8"),
    "huge k": ("*.k = 1000000", ".k = 1000000", "from 0 to 8"),
    "too many layers over TCP": ('*.layers = "tls dtls ssh/sctp"\n*.k = 13', ".k = 13", "from 0 to 12", "SCTP or TCP"),
    "too many layers": ('*.layers = "esp"\n*.k = 40', ".k = 40", "from 0 to 16"),
    "tiny MTU": ("**.tunnel[0].mtu = 40B", "mtu = 40B", "from 88B to 16380B"),
    "MTU above a record": ("**.tunnel[0].mtu = 20000B", "mtu = 20000B", "from 88B to 16380B"),
    "tiny link MTU": ("**.ppp.mtu = 40B", "mtu = 40B", "from 88B"),
    "no queue": ("**.tunnel[0].queueCapacity = 0", "queueCapacity = 0", "from 1"),
    "loss above 1": ("*.lossRate = 5", "lossRate = 5", "from 0 to 1"),
    "negative delay": ("*.delay = -1ms", "delay", "at least 0s"),
    "no rate": ("*.datarate = 0Mbps", "datarate", "from 1bps"),
    "negative outage": ("*.outageDuration = -1s", "outageDuration", "at least 0s"),
    "unknown profile": ('**.tcp.profile = "bbr"', "profile", "linux", "classic"),
    "no minimum RTO": ("**.tcp.minRto = 0s", "minRto", "from 0.001s"),
    "parameter of INET's sender": ("**.tcp.dupthresh = 5", "dupthresh = 5", "lossDetection"),
    "wrong key": ('**.certificateKey = "RSA-2048"', "certificateKey", "P-256"),
    "TUN over bare TCP": ('**.tunnel[0].security.typename = ""', "message boundaries"),
    "INET's TCP": ('*.client.tcp.typename = "Tcp"', "TunnelTcp"),
    "waits for nothing": ('*.client.app[0].startAfter = "server.udp"', "startAfter", "`ready`"),
    "bad address": ('**.tunnel[0].payload.address = "10.1.1"', "address", "10.1.1.2/24"),
    "unknown server": ('*.client.app[0].remoteAddress = "nowhere"', "remoteAddress", "nowhere"),
    "empty transfer": ("**.payload.size = 0B", "size = 0B", "from 1B"),
    "no ping interval": ('*.client.app[0].typename = "Pinger"\n**.interval = 0s', "interval", "above 0s"),
}

FORWARDS = "*.client.ssh.payload.localForwards = "
FORWARDING_CASES = {
    "unknown scheduler": ('**.ssh.carrier.scheduler = "lottery"', "scheduler", "lottery", "fair_bandwidth"),
    "no link": ("*.links = 0", ".links = 0", "from 1"),
    "no stream": ("**.ssh.carrier.streams = 0", "streams = 0", "from 1"),
    "message above the window": ('*.forwarded = "sctp"\n**.payload.size = 1MiB', "size", "receive window"),
    "packet above the window": (
        "**.arwnd = 16384\n*.sendBuffer = 16KiB\n**.maxPacketSize = 32KiB",
        "maxPacketSize",
        "receive window",
    ),
    "tiny window": ("**.sctp.arwnd = 2000", "arwnd = 2000", "from 8192"),
    "INET's scheduler": ("**.sctp.ssModule = 10", "ssModule = 10", "own scheduler"),
    "INET's fragment size": ("**.sctp.fragPoint = 9000", "fragPoint", "MTU"),
    "INET's AUTH": ("**.sctp.auth = true", "auth = true", "left unset"),
    "no retransmission": ("**.sctp.assocMaxRetrans = 0", "assocMaxRetrans = 0", "from 1"),
    "INET's SCTP": ('**.sctp.typename = "Sctp"', "TunnelSctp"),
    "no SCTP": ("**.hasSctp = false", "hasSctp"),
    "another host's address": ('*.client.ssh.carrier.localAddresses = "server%ppp0"', "localAddresses", "this host"),
    "unknown cipher": ('**.cipher = "rot13"', "cipher", "rot13", "aes128-ctr"),
    "SSH over UDP": ('**.ssh.carrier.typename = "UdpCarrier"', "reliable and ordered"),
    "weighted TCP": ('*.carrier = "tcp"\n**.weighted = true', "weighted", "SCTP"),
    "saturated UDP": ('*.forwarded = "udp"', "interval", "back-pressure"),
    "unknown key": (FORWARDS + "[{port: 1, toPort: 2, prio: 1}]", "localForwards", "`prio`", "priority"),
    "no destination": (FORWARDS + "[{port: 1}]", "`toPort` is missing"),
    "unreliable TCP": (FORWARDS + "[{port: 1, toPort: 2, maxRetransmissions: 0}]", "maxRetransmissions", "TCP"),
    "one port twice": (FORWARDS + "[{port: 1, toPort: 2, count: 2}, {port: 2, toPort: 5}]", "port 2 is already"),
}


def assert_names(message, expected):
    assert " at t=" not in message
    assert [part for part in expected if part not in message] == [], message


@pytest.mark.parametrize("case", CASES)
def test_is_refused_before_the_first_event_with_the_setting_and_what_is_allowed(refusal, case):
    assert_names(refusal(CASES[case][0]), CASES[case][1:])


@pytest.mark.parametrize("case", FORWARDING_CASES)
def test_the_same_for_ssh_and_sctp(forwarding_refusal, case):
    assert_names(forwarding_refusal(FORWARDING_CASES[case][0]), FORWARDING_CASES[case][1:])
