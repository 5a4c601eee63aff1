package tunnelsim.networks;

import inet.common.scenario.ScenarioManager;
import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import tunnelsim.carrier.sctp.SctpAdversary;
import tunnelsim.nodes.CrossHost;
import tunnelsim.nodes.Link;
import tunnelsim.nodes.LinkRouter;
import tunnelsim.nodes.TunnelHost;
import tunnelsim.security.tls.Eavesdropper;

//
// Two ends of k nested tunnels and the link between them: the base of ~HostToHost and
// ~GatewayToGateway.
//
// Each end sends straight onto the link, so its TCP feels the link's queue and never fills it.
// With `hasRouter` the queue of each direction is a router's, which drops instead: `router` is at
// the client's end of the link, and `farRouter` at the server's. Cross traffic joins and leaves at those routers.
//
module TunnelPath
{
    parameters:
        string layers = default("tls"); // outermost first, such as "ssh/sctp dtls tls": see ~TunnelHost
        int k = default(layerCount(layers)); // the number of tunnels: at most 16, and at most 8 over TCP, SCTP or QUIC's streams
        int outerIpVersion = default(4); // 4 or 6, on the links
        int innerIpVersion = default(4); // 4 or 6, inside the tunnels
        double datarate @unit(bps) = default(20Mbps);
        double delay @unit(s) = default(0s); // one way
        double lossRate = default(0); // of frames in each direction, 0 to 1, once the tunnels are up
        double lossBurst = default(1); // the mean number of frames that are lost in a row; with 1 each loss is independent
        double outageStart @unit(s) = default(0s); // counted from when the tunnels are up
        double outageDuration @unit(s) = default(0s);
        bool hasScenario = default(false); // INET's ScenarioManager, which runs `scenario.script`
        bool dropsFragments = default(false); // a firewall on the link passes no IP fragment
        string queueKind = default("droptail"); // of the queue before each direction of the link: or "red", "codel" or "fq_codel"
        int crossFlows = default(0); // TCP transfers of other hosts that share the link
        double crossRate @unit(bps) = default(0bps); // UDP datagrams of other hosts, at random times
        string crossDirection @enum("both", "forward", "reverse") = default("both"); // each direction has all of that
        bool hasRouter = default(hasSctpAdversary || crossFlows > 0 || crossRate > 0bps);
        bool hasEavesdropper = default(false); // at `router`, or without one where the link reaches the server
        bool hasSctpAdversary = default(false); // at `router`
        int routerQueueCapacity = default(100); // packets
        double accessDatarate @unit(bps) = default(max(1Gbps, 10 * datarate)); // of all other links

        int depth = checkedDepth(layers);
        string tunnelsUp = depth > 0 ? "client.tunnel[" + string(depth - 1) + "]" : ""; // for any `startAfter`
        string bothEndsUp = depth > 0 ? tunnelsUp + " server.tunnel[" + string(depth - 1) + "]" : ""; // for one on the server's side
        bool hasCrossTraffic = checkedCount("crossFlows", 0, 1000) > 0 || crossRate != 0bps;
        bool isCrossTrafficChecked = require("crossRate", crossRate >= 0bps && crossRate <= accessDatarate, "must be from 0bps to accessDatarate") &&
                                     require("hasRouter", hasRouter || !hasCrossTraffic, "cross traffic needs the routers");
        string fixedAddresses = default(""); // <interface> elements for the configurator
        int trafficIpVersion = select(depth > 0 ? 1 : 0, checkedIpVersion("outerIpVersion"), checkedIpVersion("innerIpVersion"));
        *.ipVersion = default(this.trafficIpVersion);
        *.outerIpVersion = default(this.outerIpVersion);
        *.onlyIpVersion = default(max(this.outerIpVersion, this.innerIpVersion) == 6 ? this.outerIpVersion : 0);
        *outer.ipVersion = default(this.outerIpVersion);
        cross*.ipVersion = default(this.outerIpVersion);
        client.ppp[0].queueKind = default(this.hasRouter ? "droptail" : this.queueKind);
        server.ppp[0].queueKind = default(this.hasRouter ? "droptail" : this.queueKind);
        *outer.ppp[1].queueKind = default(this.queueKind);
        **.expectedDatarate = default(this.datarate);
        @display("bgb=880,400"); // the hosts stand high, so that their captions fit Qtenv's first window
    submodules:
        configurator: Ipv4NetworkConfigurator {
            // The tunnels address their own devices, out of 10.0.0.0/8. Computed routes would be more
            // specific than the tunnels' and lead around them, so there are only default routes.
            addStaticRoutes = false;
            config = default(xml("<config>" + parent.fixedAddresses +
                "<interface hosts='**' names='ppp* eth*' address='192.168.x.x' netmask='255.255.255.0'/>" +
                "<route hosts='client* server* cross*' destination='*' netmask='*' interface='ppp0'/>" +
                (parent.hasRouter ? "<route hosts='router' destination='172.16.0.0' netmask='/16' interface='ppp0'/>" +
                                    "<route hosts='router' destination='*' netmask='*' interface='ppp1'/>" +
                                    "<route hosts='farRouter' destination='172.17.0.0' netmask='/16' interface='ppp0'/>" +
                                    "<route hosts='farRouter' destination='*' netmask='*' interface='ppp1'/>" : "") +
                "</config>"));
            @display("p=60,360;is=s");
        }
        client: TunnelHost {
            k = parent.depth;
            layers = parent.layers;
            role = "client";
            peerAddress = "server%ppp0";
            @display("p=215,50");
        }
        server: TunnelHost {
            k = parent.depth;
            layers = parent.layers;
            role = "server";
            peerAddress = "client%ppp0";
            @display("p=625,50;i=device/server");
        }
        router: LinkRouter if hasRouter {
            numApps = 0; // so that `*.*.numApps` means the two ends
            ppp[*].queue.packetCapacity = default(parent.routerQueueCapacity);
            @display("p=325,50");
        }
        farRouter: LinkRouter if hasRouter {
            numApps = 0;
            ppp[*].queue.packetCapacity = default(parent.routerQueueCapacity);
            @display("p=515,50");
        }
        crossClient: CrossHost if hasCrossTraffic {
            peerAddress = "crossServer";
            transfers = parent.crossDirection == "reverse" ? 0 : parent.crossFlows;
            datagramRate = parent.crossDirection == "reverse" ? 0bps : parent.crossRate;
            startAfter = default(parent.tunnelsUp);
            @display("p=370,290");
        }
        crossServer: CrossHost if hasCrossTraffic {
            peerAddress = "crossClient";
            transfers = parent.crossDirection == "forward" ? 0 : parent.crossFlows;
            datagramRate = parent.crossDirection == "forward" ? 0bps : parent.crossRate;
            startAfter = default(parent.tunnelsUp);
            @display("p=470,290");
        }
        eavesdropper: Eavesdropper if hasEavesdropper {
            ipv4Module = default(parent.hasRouter ? "^.router.ipv4.ip" : "^.server.ipv4.ip");
            startAfter = default(parent.tunnelsUp);
            @display("p=420,200");
        }
        adversary: SctpAdversary if hasSctpAdversary {
            ipv4Module = default("^.router.ipv4.ip");
            @display("p=370,130");
        }
        link: Link {
            datarate = default(parent.datarate);
            delay = default(parent.delay);
            lossRate = default(parent.lossRate);
            lossBurst = default(parent.lossBurst);
            outageStart = default(parent.outageStart);
            outageDuration = default(parent.outageDuration);
            dropsFragments = default(parent.dropsFragments);
            startAfter = default(parent.tunnelsUp);
            @display("p=420,50");
        }
        scenario: ScenarioManager if hasScenario {
            @display("p=160,360;is=s");
        }
    connections:
        client.pppg++ <--> link.a if !hasRouter;
        client.pppg++ <--> ned.DatarateChannel { datarate = parent.accessDatarate; } <--> router.pppg++ if hasRouter;
        router.pppg++ <--> link.a if hasRouter;
        server.pppg++ <--> link.b if !hasRouter;
        server.pppg++ <--> ned.DatarateChannel { datarate = parent.accessDatarate; } <--> farRouter.pppg++ if hasRouter;
        farRouter.pppg++ <--> link.b if hasRouter;
        crossClient.pppg++ <--> ned.DatarateChannel { datarate = parent.accessDatarate; } <--> router.pppg++ if hasCrossTraffic;
        crossServer.pppg++ <--> ned.DatarateChannel { datarate = parent.accessDatarate; } <--> farRouter.pppg++ if hasCrossTraffic;
}
