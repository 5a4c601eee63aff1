package tunnelsim.carrier.datachannel;

import tunnelsim.carrier.sctp.EncapsulatedSctp;
import tunnelsim.carrier.sctp.SctpCarrier;
import tunnelsim.carrier.udp.UdpCarrier;
import tunnelsim.contract.ICarrier;
import tunnelsim.security.dtls.Dtls;

//
// WebRTC's data channels, which are the streams of SCTP inside DTLS over UDP. A message keeps its stream, its order and
// its reliability. The submodules `security`, `sctp`, `association` and `channels` have all further parameters.
//
// <b>Standards.</b> RFC 8261 and RFC 8831, whose recommendations are the defaults: packets of 1200 bytes, or 1280 with
// IPv6, no Nagle's rule, and interleaving with weighted fair queueing. The suite is the one that RFC 8827 requires.
//
// <b>Deviations.</b> Those of ~SctpCarrier, ~Dtls and ~DataChannels. There is no signalling and no ICE, so the client
// knows the server's address, and nothing checks that the peer still consents. Only the client sends an INIT, where
// browsers send one from each end, and the INIT and its answer each list one address. SCTP has the kernel's timers and
// its work costs no CPU time. Its MTU follows DTLS's downwards only.
//
module DataChannelCarrier like ICarrier
{
    parameters:
        string remoteAddress = default(""); // where a client connects to: an address or a module path
        int port = default(5201); // the server's UDP port
        int ipVersion = default(hostIpVersion()); // 4 or 6
        int streams = default(16);
        string scheduler = default("weighted_fair"); // this and the next three are ~SctpCarrier's
        bool interleaving = default(true);
        int sendBuffer @unit(B) = default(256KiB);
        string sendBufferAccounting = default("payload");
        @display("i=block/socket");
        @signal[retransmission](type=bool);
        @signal[timeout](type=bool);
        @signal[abandoned](type=bool);
        @statistic[retransmissions](title="chunks sent again"; source=retransmission; record=count,vector?; interpolationmode=none);
        @statistic[timeouts](title="retransmission timeouts"; source=timeout; record=count,vector?; interpolationmode=none);
        @statistic[abandonedMessages](title="messages given up"; source=abandoned; record=count);
    gates:
        inout upper;
        input socketIn;
        output socketOut;
    submodules:
        channels: DataChannels {
            @display("p=90,80;t=,r");
        }
        association: SctpCarrier {
            remoteAddress = "127.0.0.1";
            port = 5000;
            ipVersion = 4;
            localAddresses = "";
            addressChanges = [];
            cmt = false;
            streams = parent.streams;
            scheduler = parent.scheduler;
            interleaving = parent.interleaving;
            sendBuffer = parent.sendBuffer;
            sendBufferAccounting = parent.sendBufferAccounting;
            nagle = default(false);
            @display("p=90,190;t=,r");
        }
        sctp: EncapsulatedSctp {
            interfaceTableModule = "^.^.^.interfaceTable";
            routingTableModule = "^.^.^.ipv4.routingTable";
            @display("p=90,300");
        }
        security: Dtls {
            suite = default("TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256");
            mtu = default(parent.ipVersion == 6 ? 1280B : 1200B);
            cookies = default(false); // ICE has proved the address
            reconnect = false;
            @display("p=90,410;t=,r");
        }
        udp: UdpCarrier {
            remoteAddress = parent.remoteAddress;
            port = parent.port;
            ipVersion = parent.ipVersion;
            @display("p=90,520;t=,r");
        }
    connections allowunconnected:
        upper <--> channels.upper;
        channels.lower <--> association.upper;
        association.socketOut --> sctp.appIn;
        association.socketIn <-- sctp.appOut;
        sctp.lower <--> security.upper;
        security.lower <--> udp.upper;
        udp.socketOut --> { @display("m=s"); } --> socketOut;
        udp.socketIn <-- { @display("m=s"); } <-- socketIn;
}
