package tunnelsim.networks;

import tunnelsim.nodes.Host;
import tunnelsim.nodes.Link;

//
// A browser on `client` loads a page from `origin`, which lies beyond `server`. That is a proxy, reached through
// the tunnels, or without `hasProxy` a router. The page travels in TLS from end to end.
//
network WebAccess extends TunnelPath
{
    parameters:
        bool hasProxy = default(true);
        double internetDatarate @unit(bps) = default(100Mbps);
        double internetDelay @unit(s) = default(10ms); // one way
        @display("bgb=1000,400");

        fixedAddresses = "<interface among='origin server' address='172.17.x.x' netmask='255.255.255.0'/>" +
                         "<route hosts='origin' destination='*' netmask='*' interface='ppp0'/>";
        client.routes = "172.17.0.0/16";
        client.numApps = default(1);
        client.app[*].typename = default("WebClient");
        client.app[*].remoteAddress = default(!this.hasProxy ? "origin" : this.depth > 0 ? "10." + string(this.depth) + ".1.1" : "server%ppp0");
        client.app[*].port = default(this.hasProxy ? 3128 : 443);
        client.app[*].startAfter = default(this.tunnelsUp);
        client.app[*].security.typename = default("Tls");
        server.forwarding = true;
        server.numApps = default(this.hasProxy ? 1 : 0);
        server.app[*].typename = default("ProxyServer");
        server.app[*].remoteAddress = default("origin");
        server.app[*].remotePort = default(443);
    submodules:
        internet: Link {
            datarate = default(parent.internetDatarate);
            delay = default(parent.internetDelay);
            onlyIpVersion = parent.trafficIpVersion == 6 ? 6 : 0;
            **.countsAsWire = default(false);
            @display("p=760,50");
        }
        origin: Host {
            numApps = default(1);
            app[*].typename = default("ReplyServer");
            app[*].remoteAddress = default(parent.depth > 0 ? "10." + string(parent.depth) + ".1.2" : "client%ppp0");
            app[*].startAfter = default(parent.bothEndsUp);
            app[*].port = default(443);
            app[*].security.typename = default("Tls");
            app[*].security.mutualAuthentication = default(false);
            @display("p=890,50;i=device/server");
        }
    connections:
        server.pppg++ <--> internet.a;
        internet.b <--> origin.pppg++;
}
