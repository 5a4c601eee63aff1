package tunnelsim.networks;

import tunnelsim.nodes.Host;

//
// `client` and `server` are gateways. The hosts behind them, in 172.16.0.0/16 and 172.17.0.0/16,
// know nothing of the tunnels. By default an application on `clientHost[i]` starts when the
// tunnels are up and addresses `serverHost[i]`, and the other way round.
//
network GatewayToGateway extends TunnelPath
{
    parameters:
        int numHosts = default(2); // behind each gateway
        int hostsPerSide = checkedCount("numHosts", 1, 250);

        // One subnet for each host and its port on the gateway.
        fixedAddresses = "<interface among='clientHost[*] client' address='172.16.x.x' netmask='255.255.255.0'/>" +
                         "<interface among='serverHost[*] server' address='172.17.x.x' netmask='255.255.255.0'/>";
        client.routes = "172.17.0.0/16";
        server.routes = "172.16.0.0/16";
        client.forwarding = true;
        server.forwarding = true;
        clientHost[*].app[*].startAfter = default(this.tunnelsUp);
        serverHost[*].app[*].startAfter = default(this.bothEndsUp);
    submodules:
        clientHost[hostsPerSide]: Host {
            app[*].remoteAddress = default("serverHost[" + string(index) + "]");
            @display("p=55,50,column,100");
        }
        serverHost[hostsPerSide]: Host {
            app[*].remoteAddress = default("clientHost[" + string(index) + "]");
            @display("p=800,50,column,100");
        }
    connections:
        for i=0..hostsPerSide-1 {
            clientHost[i].pppg++ <--> ned.DatarateChannel { datarate = parent.accessDatarate; } <--> client.pppg++;
            serverHost[i].pppg++ <--> ned.DatarateChannel { datarate = parent.accessDatarate; } <--> server.pppg++;
        }
}
