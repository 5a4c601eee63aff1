"""Any stack from an ini file, and tunnelsim's hosts in a network of one's own."""

import pytest

from tunnelsim.common.paths import ROOT

DATAGRAM_WORDS = ["dtls", "esp", "ah", "plain", "wireguard"]


@pytest.mark.parametrize("inner", DATAGRAM_WORDS)
@pytest.mark.parametrize("outer", DATAGRAM_WORDS)
def test_mtus_follow_so_that_nothing_is_fragmented(simulate, outer, inner):
    run = simulate(f'*.layers = "{outer} {inner}"\n**.queue.packetCapacity = 1000\n**.mtu.statistic-recording = true')
    mtus = [run[f"client.tunnel[{index}].payload", "mtu:last"] for index in (0, 1)]
    assert 1500 > mtus[0] > mtus[1] >= 1340
    assert run["link.a$i.forward", "wireBytes:count"] < 300000 / (mtus[1] - 52) + 25


def test_two_layers_whose_carriers_run_over_udp_do_not_share_a_port(simulate):
    assert simulate('*.layers = "ssh/quic ssh/datachannel"').received("bytesRead:sum") == 300000


def test_an_esp_layer_has_the_sizes_of_the_hosts_ipsec(simulate):
    run = simulate('*.layers = "esp"')
    # IP, SPI and number, the IV, the trailer and the tag of RFC 4106.
    assert run["client.tunnel[0].payload", "mtu:last"] == 1500 - 20 - 8 - 8 - 2 - 16


def test_an_esp_layer_makes_no_system_calls(simulate):
    def utilization(layers, call):
        settings = f'*.layers = "{layers}"\n**.cpu.systemCallCost = {call}\ninclude {ROOT}/ini/cpu/epyc.ini'
        return simulate(settings)["server.cpu", "utilization:last"]

    added = {word: utilization(word, "20us") - utilization(word, "0us") for word in ("esp", "plain")}
    assert added["esp"] < 0.6 * added["plain"]


def test_the_list_is_cut_or_repeats_for_k(simulate):
    def handshakes(k):
        return simulate(f'*.layers = "DTLS+plain"\n*.k = {k}').total(r"client\.tunnel.*", "handshakeTime:count")

    assert [handshakes(k) for k in (1, 2, 3, 5)] == [1, 1, 2, 3]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ('*.layers = "tls/udp"', "tls needs a carrier that is reliable and ordered. tls runs over tcp or sctp or quic"),
        ('*.layers = "tls ssh/udp"', "ssh/udp cannot work"),
        ('*.layers = "dtls/tcp"', "keeps the boundaries of messages"),
        ('*.layers = "wireguard/tcp"', 'write "plain/tcp wireguard"'),
        ('*.layers = "quic/tcp"', "quic is a transport of its own"),
        ('*.layers = "esp/udp"', "esp is an IP protocol of its own"),
        ('*.layers = "tls/pigeon"', "there is no such carrier"),
        ('*.layers = "tls, dtls"', 'there is no layer "tls,"'),
        ('*.layers = "pptp"', "The layers are ah, dtls, esp, openvpn, plain, quic, ssh, tls, vttls, wireguard"),
        ('*.layers = " "', "must name at least one layer"),
        ('*.layers = "esp"\n**.usesIpsec = true', "must be false beside an esp or ah layer"),
        ('*.layers = "esp"\n**.tunnel[0].carrier.typename = "UdpCarrier"', "need an IpCarrier"),
        ('*.layers = "dtls"\n**.tunnel[0].carrier.typename = "IpCarrier"', "IpCarrier"),
        ('*.layers = "esp"\n*.client.**.cipher = "aes-256-gcm"', "IPsec failed: this end has"),
        ("*.client.numClients = 2", "numClients = 2: must be from 1 to 1"),
        ("*.client.clientIndex = 10000", "clientIndex = 10000: must be from 0 to 9999"),
    ],
)
def test_an_illegal_stack_is_refused_with_the_reason(refusal, settings, reason):
    assert reason in refusal(settings)


@pytest.mark.parametrize(
    ("users", "layers"),
    [(3, "dtls tls"), (25, "openvpn"), (2, "esp ssh/sctp"), (3, "wireguard quic"), (3, "ssh/quic plain/tcp")],
)
def test_one_server_serves_many_clients_beside_inets_nodes(simulate, campus, users, layers):
    run = simulate(f'*.numUsers = {users}\n*.layers = "{layers}"', base=campus)
    assert run["files.app[0].payload", "completed:count"] == users
    assert run.total(r"printer\.app\[0\].*", "packetReceived:sum(packetBytes)") == users * 200000
    for user in range(users):  # and all of it went through the tunnels
        assert run[f"user[{user}].tunnel[0].security", "dataBytesSent:sum"] > 700000


def test_a_computed_route_around_the_tunnel_is_refused(refusal, campus):
    addresses = "<interface among='gateway files printer' address='172.17.0.x' netmask='255.255.255.0'/>"
    addresses += "<interface hosts='**' address='192.168.x.x' netmask='255.255.255.0'/>"
    message = refusal(f'*.configurator.config = xml("<config>{addresses}</config>")', base=campus)
    assert "/32 over ppp0 leads around the tunnel to 172.17.0.0/24" in message


@pytest.mark.parametrize("layers", ["dtls/sctp", "plain/sctp"])
def test_a_packet_that_sctp_will_not_repeat_fits_one_of_its_own(simulate, layers):
    run = simulate(f'*.layers = "{layers}"\nsim-time-limit = 5s')  # before the idle path's heartbeats
    assert run.received("completed:count") == 1
    mtu = run["client.tunnel[0].payload", "mtu:last"]
    assert 1350 < mtu < 1500 - 20 - 12 - 16
    assert run["link.a$i.forward", "wireBytes:count"] < 300000 / (mtu - 52) + 40


ROAMING = 'network = tunnelsim.networks.MobileAccess\n*.cable.datarate = 1Mbps\n*.layers = "{}"\n'


@pytest.mark.parametrize("layers", ["tls", "ssh", "openvpn/tcp", "tls/sctp"])
def test_a_connection_that_loses_its_address_fails_and_the_run_goes_on(simulate, layers):
    run = simulate(ROAMING.format(layers) + '*.client.roaming.schedule = [{at: 0.5s, down: "cable"}]')
    assert run["client.tunnel[0].payload", "failedAt:last"] > 1.5
    assert 0 < run.received("bytesRead:sum") < 300000


@pytest.mark.parametrize("layers", ["esp", "ah"])
def test_ipsec_finds_a_client_on_any_of_its_links(simulate, layers):
    run = simulate(ROAMING.format(layers) + '*.client.roaming.initiallyUp = "wlan"')
    assert run.received("completed:count") == 1


def test_a_certificate_exchange_with_an_unknown_client_is_refused(refusal, campus):
    assert "needs a peerAddress at both ends" in refusal("*.gateway.exchangeCertificates = true", base=campus)
