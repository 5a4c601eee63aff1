package tunnelsim.networks;

import tunnelsim.net.CountingConfigurator;
import tunnelsim.nodes.Link;
import tunnelsim.nodes.TunnelHost;

//
// Many clients, each with a link and a server of its own, set their tunnels up at once. One run therefore has a
// distribution of set-up times. The pairs share nothing and have no applications, and their links lose frames from the start.
//
network ParallelTunnels
{
    parameters:
        int pairs = default(100);
        string layers = default("tls"); // outermost first: see ~TunnelHost
        int k = default(layerCount(layers));
        int outerIpVersion = default(4); // 4 or 6, on the links
        int innerIpVersion = default(4); // 4 or 6, inside the tunnels
        double datarate @unit(bps) = default(20Mbps);
        double delay @unit(s) = default(0s); // one way
        double lossRate = default(0); // of frames in each direction, 0 to 1
        double lossBurst = default(1); // the mean number of frames that are lost in a row; with 1 each loss is independent

        int numPairs = checkedCount("pairs", 1, 10000);
        int depth = checkedDepth(layers);
        int trafficIpVersion = select(depth > 0 ? 1 : 0, checkedIpVersion("outerIpVersion"), checkedIpVersion("innerIpVersion"));
        *.ipVersion = default(this.trafficIpVersion);
        *.outerIpVersion = default(this.outerIpVersion);
        **.expectedDatarate = default(this.datarate);
        @display("bgb=880,400");
    submodules:
        configurator: CountingConfigurator {
            addStaticRoutes = false;
            config = default(xml("<config><interface hosts='**' names='ppp*' address='172.x.x.x' netmask='255.255.255.0'/></config>"));
            @display("p=60,360;is=s");
        }
        client[numPairs]: TunnelHost {
            k = parent.depth;
            layers = parent.layers;
            role = "client";
            peerAddress = "server[" + string(index) + "]%ppp0";
            @display("p=215,50,column,210");
        }
        server[numPairs]: TunnelHost {
            k = parent.depth;
            layers = parent.layers;
            role = "server";
            peerAddress = "client[" + string(index) + "]%ppp0";
            @display("p=625,50,column,210;i=device/server");
        }
        link[numPairs]: Link {
            datarate = default(parent.datarate);
            delay = default(parent.delay);
            lossRate = default(parent.lossRate);
            lossBurst = default(parent.lossBurst);
            @display("p=420,50,column,210");
        }
    connections:
        for i=0..numPairs-1 {
            client[i].pppg++ <--> link[i].a;
            server[i].pppg++ <--> link[i].b;
        }
}
