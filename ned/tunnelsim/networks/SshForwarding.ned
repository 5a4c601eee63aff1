package tunnelsim.networks;

import inet.common.scenario.ScenarioManager;
import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import tunnelsim.nodes.Link;
import tunnelsim.nodes.SshHost;

//
// Two hosts joined by parallel links, and one SSH session that forwards a connection from each
// application of the client to its counterpart on the server (Seggelmann, figure 8.10).
// `client.app[i]` connects to its own host's port 8000 + i, and `server.app[i]` listens on 9000 + i.
//
// "tcp" uses the first link. "sctp" has a path on each link and maps channels to streams.
// "sctp_as_tcp" is the dissertation's stand-in for TCP: one path, one stream and TCP's minimum timeout.
// "quic" maps channels to streams on the first link, and has no send buffer. "datachannel" does so with SCTP inside DTLS.
//
network SshForwarding
{
    parameters:
        string carrier @enum("tcp", "sctp", "sctp_as_tcp", "quic", "datachannel") = default("sctp"); // of the session
        string forwarded @enum("tcp", "sctp", "udp", "dccp") = default("tcp"); // the applications' protocol
        int channels = default(1);
        int links = default(1);
        int outerIpVersion = default(4); // 4 or 6, on the links
        int innerIpVersion = default(4); // 4 or 6, between the applications and the session's ends
        double datarate @unit(bps) = default(100Mbps); // of each link
        double delay @unit(s) = default(0s); // one way
        double lossRate = default(0); // of frames in each direction, 0 to 1, once the session is up
        double lossBurst = default(1); // the mean number of frames that are lost in a row; with 1 each loss is independent
        double outageStart @unit(s) = default(0s); // of the first link, counted from when the session is up
        double outageDuration @unit(s) = default(0s);
        bool hasScenario = default(false); // INET's ScenarioManager, which runs `scenario.script`
        string queueKind = default("droptail"); // of the queue before each direction of every link: or "red", "codel" or "fq_codel"
        int sendBuffer @unit(B) = default(256KiB); // of the session, and of every TCP connection, so that the carriers compare
        int receiveBuffer @unit(B) = default(256KiB); // of every connection and association

        int numLinks = checkedCount("links", 1, 64);
        int numChannels = checkedCount("channels", 0, 1000);
        @display("bgb=900,470");

        bool hasIpv6 = max(checkedIpVersion("outerIpVersion"), checkedIpVersion("innerIpVersion")) == 6;
        *.hasIpv6 = default(this.hasIpv6);
        *.ipVersion = default(this.innerIpVersion);
        *.ssh.carrier.ipVersion = default(this.outerIpVersion);
        *.onlyIpVersion = default(this.hasIpv6 ? this.outerIpVersion : 0);
        *.ppp[*].queueKind = default(this.queueKind);
        **.expectedDatarate = default(this.datarate);
        *.numApps = default(this.numChannels);
        *.app[*].carrier.typename = default(this.forwarded == "tcp" ? "TcpCarrier" : this.forwarded == "sctp" ? "SctpCarrier" :
                                            this.forwarded == "udp" ? "UdpCarrier" : "DccpCarrier");
        *.app[*].carrier.nagle = default(false);
        *.ssh.carrier.typename = default(this.carrier == "tcp" ? "TcpCarrier" : this.carrier == "quic" ? "QuicCarrier" :
                                         this.carrier == "datachannel" ? "DataChannelCarrier" : "SctpCarrier");
        *.ssh.carrier.streams = default(this.carrier == "sctp_as_tcp" ? 1 : max(16, this.numChannels + 1));
        *.ssh.carrier.localAddresses = default(this.carrier == "sctp" ? "*" : "");
        *.ssh.carrier.sendBuffer = default(this.sendBuffer);
        *.ssh.carrier.sendBufferAccounting = default("payload");
        *.ssh.carrier.security.maxWindow = default(this.receiveBuffer);
        *.tcp.minSendBuffer = default(this.sendBuffer);
        *.tcp.maxSendBuffer = default(this.sendBuffer);
        *.tcp.sendBufferAccounting = default("payload");
        *.tcp.initialReceiveBuffer = default(this.receiveBuffer);
        *.tcp.maxReceiveBuffer = default(this.receiveBuffer);
        **.sctp.arwnd = default(int(this.receiveBuffer / 1B));
        *.sctp.rtoMin = default(this.carrier == "sctp_as_tcp" ? 200ms : 1s);
    submodules:
        configurator: Ipv4NetworkConfigurator {
            addStaticRoutes = false; // each link is a subnet, and a packet stays on the link of its address
            config = default(xml("<config><interface hosts='**' names='ppp*' address='192.168.x.x' netmask='255.255.255.0'/></config>"));
            @display("p=80,50;is=s");
        }
        client: SshHost {
            ipsec.peerAddress = default("server");
            ssh.role = "client";
            ssh.remoteAddress = default("server%ppp0");
            ssh.payload.localForwards = default([{protocol: parent.forwarded, port: 8000, toPort: 9000, count: parent.numChannels}]);
            app[*].typename = default("MessageClient");
            app[*].remoteAddress = default("127.0.0.1");
            app[*].startAfter = default("client.ssh");
            app[*].firstPort = default(8000);
            @display("p=150,210");
        }
        server: SshHost {
            ipsec.peerAddress = default("client");
            ssh.role = "server";
            app[*].typename = default("MessageServer");
            app[*].firstPort = default(9000);
            @display("p=750,210;i=device/server");
        }
        link[numLinks]: Link {
            datarate = default(parent.datarate);
            delay = default(parent.delay);
            lossRate = default(parent.lossRate);
            lossBurst = default(parent.lossBurst);
            outageStart = default(parent.outageStart);
            outageDuration = default(index == 0 ? parent.outageDuration : 0s);
            startAfter = default("client.ssh");
            @display("p=450,90,column,100");
        }
        scenario: ScenarioManager if hasScenario {
            @display("p=180,50;is=s");
        }
    connections:
        for i=0..numLinks-1 {
            client.pppg++ <--> link[i].a;
            link[i].b <--> server.pppg++;
        }
}
