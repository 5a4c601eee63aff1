import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import inet.node.inet.StandardHost;
import tunnelsim.net.CountingConfigurator;
import tunnelsim.nodes.LinkRouter;
import tunnelsim.nodes.TunnelHost;

//
// The benchmark's path, with nothing of tunnelsim's on it.
//
network StockInet
{
    submodules:
        configurator: Ipv4NetworkConfigurator;
        client: StandardHost;
        server: StandardHost;
    connections:
        client.pppg++ <--> { datarate = 100Mbps; delay = 10ms; } <--> server.pppg++;
}

//
// Clients with a tunnel each share the path to one server.
//
network ManyClients
{
    parameters:
        int numClients;
    submodules:
        configurator: CountingConfigurator {
            addStaticRoutes = false;
            config = xml("<config><interface hosts='**' names='ppp*' address='192.168.x.x' netmask='255.255.255.252'/>" +
                "<route hosts='client* server' destination='*' netmask='*' interface='ppp0'/></config>");
        }
        client[numClients]: TunnelHost {
            role = "client";
            clientIndex = index;
            peerAddress = "server%ppp0";
            app[*].remoteAddress = tunnelAddress(1, this.clientIndex, "server");
            app[*].startAfter = "^.^.tunnel[0]";
        }
        router: LinkRouter {
            ppp[*].queue.packetCapacity = 500;
        }
        server: TunnelHost {
            role = "server";
            numClients = parent.numClients;
        }
    connections:
        for i=0..numClients-1 {
            client[i].pppg++ <--> { datarate = 1Gbps; } <--> router.pppg++;
        }
        router.pppg++ <--> { datarate = 100Mbps; delay = 10ms; } <--> server.pppg++;
}
