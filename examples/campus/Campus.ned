import inet.node.ethernet.Eth100M;
import inet.node.ethernet.EthernetSwitch;
import inet.node.inet.Router;
import inet.node.inet.StandardHost;
import tunnelsim.net.CountingConfigurator;
import tunnelsim.nodes.TunnelHost;

//
// Remote users reach a campus through its VPN gateway. Only they and the gateway are tunnelsim's nodes.
//
network Campus
{
    parameters:
        int numUsers = default(3);
        string layers = default("dtls tls");
        int usersPerProvider = 32; // INET's router takes longer for each packet, the more interfaces it has
        @display("bgb=1150,680");
    types:
        channel Dsl extends ned.DatarateChannel
        {
            datarate = default(10Mbps);
            delay = default(10ms);
        }
    submodules:
        configurator: CountingConfigurator {
            // Only `internet` gets computed routes, because those of all hosts would grow with their square. The
            // tunnels address their own devices, out of 10.0.0.0/8, which the campus must send to the gateway.
            config = default(xml("<config>" +
                "<interface among='gateway files printer' address='172.17.0.x' netmask='255.255.255.0'/>" +
                "<interface hosts='**' names='ppp*' address='192.168.x.x' netmask='255.255.255.252'/>" +
                "<route hosts='files printer' destination='10.0.0.0' netmask='/8' gateway='gateway%eth0'/>" +
                "<route hosts='user* provider* gateway' destination='*' netmask='*' interface='ppp0'/>" +
                "<autoroute sourceHosts='internet' destinationInterfaces='*.user*.ppp0'/>" +
                "</config>"));
            optimizeRoutes = default(false);
            @display("p=1050,50;is=s");
        }
        user[numUsers]: TunnelHost {
            role = "client";
            clientIndex = index;
            layers = parent.layers;
            peerAddress = "gateway%ppp0";
            routes = "172.17.0.0/24";
            @display("p=150,50,column,210;i=device/laptop");
        }
        provider[int(ceil(numUsers / (1.0 * usersPerProvider)))]: Router {
            @display("p=340,260,column,100");
        }
        internet: Router {
            @display("p=480,260");
        }
        gateway: TunnelHost {
            role = "server";
            numClients = parent.numUsers;
            layers = parent.layers;
            forwarding = true;
            @display("p=650,260;i=device/server");
        }
        lan: EthernetSwitch {
            @display("p=880,260");
        }
        files: StandardHost {
            @display("p=1050,170;i=device/server2");
        }
        printer: StandardHost {
            @display("p=1050,330;i=device/printer");
        }
    connections:
        for i=0..sizeof(provider)-1 {
            provider[i].pppg++ <--> ned.DatarateChannel { datarate = 10Gbps; } <--> internet.pppg++;
        }
        for i=0..numUsers-1 {
            user[i].pppg++ <--> Dsl <--> provider[int(i / usersPerProvider)].pppg++;
        }
        internet.pppg++ <--> Dsl { datarate = 100Mbps; } <--> gateway.pppg++;
        gateway.ethg++ <--> Eth100M <--> lan.ethg++;
        files.ethg++ <--> Eth100M <--> lan.ethg++;
        printer.ethg++ <--> Eth100M <--> lan.ethg++;
}
