"""One server for many clients."""

import pytest

from tunnelsim.common.paths import ROOT

NETWORK = """
import inet.common.scenario.ScenarioManager;
import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import tunnelsim.nodes.Middlebox;
import tunnelsim.nodes.TunnelHost;

network Star
{
    parameters:
        string layers = default("tls");
        int clients = default(3);
        int firstIndex = default(0);
    submodules:
        configurator: Ipv4NetworkConfigurator {
            addStaticRoutes = false;
            config = xml("<config><interface among='client[*] router' address='192.168.x.x' netmask='255.255.255.0'/>" +
                "<interface among='router server' address='198.18.0.x' netmask='255.255.255.0'/>" +
                "<route hosts='client* server' destination='*' netmask='*' interface='ppp0'/></config>");
        }
        client[clients]: TunnelHost {
            role = "client";
            layers = parent.layers;
            clientIndex = parent.firstIndex + index;
            peerAddress = "server%ppp0";
            app[*].remoteAddress = tunnelAddress(this.k, this.clientIndex, "server");
            app[*].startAfter = "^.^.tunnel[" + string(this.k - 1) + "]";
        }
        router: Middlebox;
        scenario: ScenarioManager;
        server: TunnelHost {
            role = "server";
            layers = parent.layers;
            numClients = default(parent.firstIndex + parent.clients);
        }
    connections:
        for i=0..clients-1 {
            client[i].pppg++ <--> { datarate = 100Mbps; delay = (parent.clients - i) * 1ms; } <--> router.pppg++;
        }
        router.pppg++ <--> { datarate = 100Mbps; } <--> server.pppg++;
}
"""
UPLOADS = """
network = Star
*.client[*].numApps = 1
*.client[*].app[0].typename = "BulkClient"
*.client[*].app[0].payload.size = 100kB
*.server.numApps = 1
*.server.app[0].typename = "BulkServer"
"""
STACKS = ["tls", "ssh/sctp", "dtls", "openvpn", "openvpn/tcp", "esp", "plain", "tls dtls", "esp ssh/sctp", "dtls esp"]


@pytest.fixture
def star(tmp_path):
    (tmp_path / "Star.ned").write_text(NETWORK)
    return f"\nned-path = {tmp_path}{UPLOADS}"


@pytest.mark.parametrize("layers", STACKS)
def test_each_client_gets_its_own_tunnels_on_one_port(simulate, star, layers):
    run = simulate(f'*.layers = "{layers}"\n**.carrier.port.param-recording = true', base=star)
    depth = len(layers.split())
    assert run.columns["completed"] == 3
    for index in range(3 * depth):
        assert run[f"server.tunnel[{index}].payload", "upAt:last"] >= 0
    ports = {line.split()[-1] for line in run.sca.splitlines() if line.startswith("par Star.server.tunnel")}
    assert len(ports) == sum(3 if layer == "esp" else 1 for layer in layers.split())  # ESP has an SPI for each


@pytest.mark.parametrize("layers", ["plain/dccp", "dtls/dccp"])
def test_a_gateway_serves_several_clients_over_dccp(simulate, star, layers):
    assert simulate(f'*.layers = "{layers}"', base=star).columns["completed"] == 3


def test_a_congested_client_of_dtls_over_dccp_holds_no_other_up(simulate, star):
    loss = "<set-channel-param t='2' src-module='router' src-gate='pppg$o[0]' par='per' value='0.2'/>"
    settings = f"""
        *.clients = 2
        *.layers = "plain"
        *.scenario.script = xml("<scenario>{loss}</scenario>")
        *.client[*].app[0].typename = "MessageClient"
        *.server.app[0].typename = "MessageServer"
        **.app[0].security.typename = "Dtls"
        **.app[0].carrier.typename = "DccpCarrier"
        *.client[*].app[0].remoteAddress = "server%ppp0"
        *.client[0].app[0].payload.interval = 2ms
        **.payload.interval = 20ms
        **.payload.size = 200B
        *.client[*].app[0].payload.duration = 8s
        **.payload.echo = true
        """
    assert simulate(settings, base=star)["client[1].app[0].payload", "echoTime:count"] >= 398


@pytest.mark.parametrize("layers", ["tls", "dtls", "openvpn"])
def test_clients_behind_one_nat_are_told_apart(simulate, star, layers):
    run = simulate(f'*.layers = "{layers}"\n*.router.hasNat = true', base=star)
    assert run["router.nat", "mappings:count"] == 3
    assert run.columns["completed"] == 3


@pytest.mark.parametrize("carrier", ["TcpCarrier", "SctpCarrier"])
def test_the_server_sends_first_to_a_client_beyond_the_254th(simulate, star, carrier):
    settings = f"""
        *.firstIndex = 253
        *.*.hasSctp = true
        **.app[*].carrier.typename = "{carrier}"
        *.client[*].app[0].typename = "BulkServer"
        *.server.app[0].typename = "BulkClient"
        *.server.app[0].remoteAddress = "10.1.2.6"
        *.server.app[0].startAfter = "server.tunnel[255] client[2].tunnel[0]"
        *.server.app[0].payload.size = 100kB
    """
    assert simulate(settings, base=star)["client[2].app[0].payload", "completed:count"] == 1


def test_a_client_that_the_server_does_not_count_is_turned_away(refusal, star):
    assert "client[2].tunnel[0] never came up" in refusal("*.server.numClients = 2", base=star)


def test_controllers_that_one_socket_cannot_have_are_refused(refusal, star):
    assert "which has the same port" in refusal('*.server.tunnel[1].carrier.congestionControl = "bbr"', base=star)


def test_openvpn_serves_all_clients_in_one_thread_and_socat_forks(simulate, star):
    def busy_cores(layers):
        settings = f"""
            *.layers = "{layers}"
            *.client[*].hasCpu = false
            *.router.hasCpu = false
            **.cpu.cores = 8
            **.cpu.algorithmFactor = 100
            include {ROOT}/ini/cpu/epyc.ini
        """
        return simulate(settings, base=star)["server.cpu", "busyCores:max"]

    assert busy_cores("openvpn") <= 3 < busy_cores("tls")  # beside the kernel and the application


@pytest.mark.parametrize("layers", ["dtls tls", "esp openvpn/tcp"])
def test_the_server_restarts_and_all_clients_come_back(simulate, star, layers):
    script = "<scenario><shutdown t='3' module='server'/><startup t='4' module='server'/></scenario>"
    settings = f"""
        *.layers = "{layers}"
        **.tunnel[*].reconnect = true
        *.client[*].app[0].payload.startTime = 20s
        *.scenario.script = xml("{script}")
        sim-time-limit = 30s
    """
    run = simulate(settings, base=star)
    assert run.columns["completed"] == 3
    assert run.columns["reconnects"] >= 3
