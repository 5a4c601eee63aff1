package tunnelsim.networks;

import inet.common.scenario.ScenarioManager;
import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import tunnelsim.nodes.Host;
import tunnelsim.nodes.Link;
import tunnelsim.nodes.Middlebox;
import tunnelsim.nodes.RoamingHost;
import tunnelsim.nodes.TunnelHost;
import tunnelsim.security.dtls.DtlsVictim;

//
// A roaming client reaches a server by cable, WLAN or a cellular network (Seggelmann, figures 7.9 to 7.12).
// All three end at the router `access`, which may be a NAT. From there `link`, or after a change of route `detour`,
// leads to the router `core`, where the server, an adversary and its victim are.
//
// With k = 0 the applications on `client` and `server` use DTLS themselves. Otherwise they run through k DTLS
// tunnels, and so do those of the hosts behind the two ends. Schedules and outages count from when the tunnels, or
// else the client's first application, are up.
//
network MobileAccess
{
    parameters:
        string layers = default(""); // of the tunnels, as ~TunnelHost has them; empty is DTLS
        int k = default(layers == "" ? 0 : layerCount(layers));
        int numHosts = default(0); // behind each end, if k > 0
        int outerIpVersion = default(4); // 4 or 6, on the links
        int innerIpVersion = default(4); // 4 or 6, inside the tunnels
        double delay @unit(s) = default(0s); // of `link` and `detour`, one way
        double lossRate = default(0); // of their frames in each direction, 0 to 1, from the start of the run
        double lossBurst = default(1); // the mean number of frames that are lost in a row; with 1 each loss is independent
        double outageStart @unit(s) = default(0s); // of `link`, counted from the start of the run
        double outageDuration @unit(s) = default(0s);
        bool hasScenario = default(false); // INET's ScenarioManager, which runs `scenario.script`
        string queueKind = default("droptail"); // of the queue before each direction of every link: or "red", "codel" or "fq_codel"
        int pathMtu @unit(B) = default(1500B); // of `link`, towards the server
        int reversePathMtu @unit(B) = default(pathMtu);
        int detourMtu @unit(B) = default(1500B);
        double rerouteAt @unit(s) = default(inf s);
        bool blocksIcmp = default(false);
        bool dropsFragments = default(false); // a firewall on `link` and `detour` passes no IP fragment
        bool hasNat = default(false);
        bool hasAdversary = default(false);

        int depth = checkedDepth(layers == "" ? "dtls" : layers);
        int hostsPerSide = checkedCount("numHosts", 0, depth > 0 ? 250 : 0);
        // No other interface may cap these MTUs.
        int otherMtu @unit(B) = max(max(1500B, detourMtu), max(pathMtu, reversePathMtu));
        string sessionUp = default(depth > 0 ? "client.tunnel[" + string(depth - 1) + "]" : "client.app[0]");
        @display("bgb=1160,480");

        int trafficIpVersion = select(depth > 0 ? 1 : 0, checkedIpVersion("outerIpVersion"), checkedIpVersion("innerIpVersion"));
        *.ipVersion = default(this.trafficIpVersion);
        *.outerIpVersion = default(this.outerIpVersion);
        *.onlyIpVersion = default(max(this.outerIpVersion, this.innerIpVersion) == 6 ? this.outerIpVersion : 0);
        access.ipVersion = default(this.outerIpVersion);
        core.ipVersion = default(this.outerIpVersion);
        adversary.ipVersion = default(this.outerIpVersion);
        victim.ipVersion = default(this.outerIpVersion);
        client*.ppp[*].ppp.mtu = default(this.otherMtu);
        server*.ppp[*].ppp.mtu = default(this.otherMtu);
        *.tunnel[*].payload.acceptsReconnect = default(true);
        *.tunnel[*].security.actsAsSocat = default(false); // the dissertation's tunnel, which outlives an ICMP error
        *.app[*].security.typename = default(this.depth > 0 ? "" : "Dtls");
        *.app[*].carrier.typename = default(this.depth > 0 ? "TcpCarrier" : "UdpCarrier");
        client*.app[*].startAfter = default(this.depth > 0 ? this.sessionUp : "");
        client.app[*].remoteAddress = default(this.depth > 0 ? "10." + string(this.depth) + ".1.1" : "server%ppp0");
        server*.app[*].startAfter = default(this.depth > 0 ? this.sessionUp + " server.tunnel[" + string(this.depth - 1) + "]" : "");
        server.app[*].remoteAddress = default(this.depth > 0 ? "10." + string(this.depth) + ".1.2" : "client%ppp0");
        **.ppp[*].queueKind = default(this.queueKind);
        server.tunnel[0].remoteAddress = default(""); // wherever the client is
        client.roaming.startAfter = default(this.sessionUp);
        access.nat.startAfter = default(this.sessionUp);
        *.rerouter.startAfter = default(this.sessionUp);
    submodules:
        configurator: Ipv4NetworkConfigurator {
            addStaticRoutes = false;
            config = default(xml("<config>" +
                "<interface hosts='client' names='ppp0' address='192.168.1.2' netmask='255.255.255.0'/>" +
                "<interface hosts='client' names='ppp1' address='192.168.2.2' netmask='255.255.255.0'/>" +
                "<interface hosts='client' names='ppp2' address='192.168.3.2' netmask='255.255.255.0'/>" +
                "<interface hosts='access' names='ppp0 ppp1 ppp2' address='192.168.x.254' netmask='255.255.255.0'/>" +
                (parent.hostsPerSide > 0 ?
                    "<interface among='clientHost[*] client' address='172.16.x.x' netmask='255.255.255.0'/>" +
                    "<interface among='serverHost[*] server' address='172.17.x.x' netmask='255.255.255.0'/>" : "") +
                "<interface hosts='**' names='ppp*' address='198.18.x.x' netmask='255.255.255.0'/>" +
                "<route hosts='access' destination='*' netmask='*' interface='ppp3'/>" +
                "<route hosts='client* server* core adversary victim' destination='*' netmask='*' interface='ppp0'/>" +
                "</config>"));
            @display("p=60,440;is=s");
        }
        client: RoamingHost {
            k = parent.depth;
            layers = parent.layers == "" ? "dtls" : parent.layers;
            role = "client";
            peerAddress = "server%ppp0";
            routes = "172.17.0.0/16";
            forwarding = parent.hostsPerSide > 0;
            @display("p=200,270");
        }
        cable: Link {
            datarate = default(100Mbps);
            **.countsAsWire = default(false);
            @display("p=360,70");
        }
        wlan: Link {
            datarate = default(13Mbps);
            delay = default(10ms);
            **.countsAsWire = default(false);
            @display("p=360,170;i=device/accesspoint");
        }
        cellular: Link {
            datarate = default(1.8Mbps);
            delay = default(60ms);
            **.countsAsWire = default(false);
            @display("p=360,270;i=device/antennatower");
        }
        access: Middlebox {
            numApps = 0; // so that `*.*.numApps` means the hosts
            hasNat = parent.hasNat;
            blocksIcmp = parent.blocksIcmp;
            ppp[0..2].ppp.mtu = default(parent.otherMtu);
            ppp[3].ppp.mtu = default(parent.pathMtu);
            ppp[4].ppp.mtu = default(parent.detourMtu);
            rerouter.schedule = default(parent.rerouteAt < inf s ? [{at: parent.rerouteAt, to: "ppp4"}] : []);
            @display("p=500,270");
        }
        link: Link {
            datarate = default(max(max(1Gbps, parent.cable.datarate), max(parent.wlan.datarate, parent.cellular.datarate)));
            delay = default(parent.delay);
            lossRate = default(parent.lossRate);
            lossBurst = default(parent.lossBurst);
            outageStart = default(parent.outageStart);
            outageDuration = default(parent.outageDuration);
            dropsFragments = default(parent.dropsFragments);
            @display("p=630,210");
        }
        detour: Link {
            datarate = default(max(max(1Gbps, parent.cable.datarate), max(parent.wlan.datarate, parent.cellular.datarate)));
            delay = default(parent.delay);
            lossRate = default(parent.lossRate);
            lossBurst = default(parent.lossBurst);
            dropsFragments = default(parent.dropsFragments);
            @display("p=630,330");
        }
        core: Middlebox {
            numApps = 0;
            blocksIcmp = parent.blocksIcmp;
            ppp[0].ppp.mtu = default(parent.reversePathMtu);
            ppp[1].ppp.mtu = default(parent.detourMtu);
            ppp[2..].ppp.mtu = default(parent.otherMtu);
            rerouter.schedule = default(parent.rerouteAt < inf s ? [{at: parent.rerouteAt, to: "ppp1"}] : []);
            @display("p=760,270");
        }
        server: TunnelHost {
            k = parent.depth;
            layers = parent.layers == "" ? "dtls" : parent.layers;
            role = "server";
            peerAddress = "client%ppp0";
            routes = "172.16.0.0/16";
            forwarding = parent.hostsPerSide > 0;
            @display("p=960,270;i=device/server");
        }
        clientHost[hostsPerSide]: Host {
            app[*].remoteAddress = default("serverHost[" + string(index) + "]");
            @display("p=110,80,column,100");
        }
        serverHost[hostsPerSide]: Host {
            app[*].remoteAddress = default("clientHost[" + string(index) + "]");
            @display("p=1050,80,column,100");
        }
        adversary: Host if hasAdversary {
            numApps = 1;
            app[0].typename = "DtlsAdversary";
            app[0].ipv4Module = default("access.ipv4.ip");
            app[0].victimAddress = default("victim");
            app[0].serverPort = default(parent.depth > 0 ? 11444 : 5201);
            app[0].startAfter = default(parent.sessionUp);
            @display("p=760,100;i=device/pc2,red");
        }
        victim: Host if hasAdversary {
            numApps = 0;
            @display("p=760,420");
        }
        victimMeter: DtlsVictim if hasAdversary {
            ipv4Module = "victim.ipv4.ip";
            @display("p=680,430;is=s");
        }
        scenario: ScenarioManager if hasScenario {
            @display("p=160,440;is=s");
        }
    connections:
        client.pppg++ <--> cable.a;
        client.pppg++ <--> wlan.a;
        client.pppg++ <--> cellular.a;
        cable.b <--> access.pppg++;
        wlan.b <--> access.pppg++;
        cellular.b <--> access.pppg++;
        access.pppg++ <--> link.a;
        access.pppg++ <--> detour.a;
        link.b <--> core.pppg++;
        detour.b <--> core.pppg++;
        core.pppg++ <--> ned.DatarateChannel { datarate = max(10Gbps, parent.link.datarate); } <--> server.pppg++;
        core.pppg++ <--> ned.DatarateChannel { datarate = 10Gbps; } <--> adversary.pppg++ if hasAdversary;
        core.pppg++ <--> ned.DatarateChannel { datarate = 10Gbps; } <--> victim.pppg++ if hasAdversary;
        for i=0..hostsPerSide-1 {
            clientHost[i].pppg++ <--> ned.DatarateChannel { datarate = max(1Gbps, parent.link.datarate); } <--> client.pppg++;
            serverHost[i].pppg++ <--> ned.DatarateChannel { datarate = max(1Gbps, parent.link.datarate); } <--> server.pppg++;
        }
}
