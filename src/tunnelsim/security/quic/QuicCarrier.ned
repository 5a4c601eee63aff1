package tunnelsim.security.quic;

import tunnelsim.carrier.udp.UdpCarrier;
import tunnelsim.contract.ICarrier;

//
// The reliable streams of ~Quic as a carrier, as in the layer "ssh/quic". QUIC encrypts what it carries, so a security
// layer above it shakes hands and encrypts a second time. The submodule `security` has all further parameters.
//
module QuicCarrier like ICarrier
{
    parameters:
        string remoteAddress = default(""); // where a client connects to: an address or a module path
        int port = default(5201); // the server's port
        int ipVersion = default(hostIpVersion()); // 4 or 6
        int streams = default(16);
        string scheduler = default("round_robin"); // any of ~SctpCarrier's. It chooses anew for each frame
        string congestionControl = default(""); // "reno", "cubic", "bbr" or one of your own; empty is quic-go's Reno
        @display("i=block/socket");
        @signal[retransmission](type=bool);
        @signal[timeout](type=bool);
        @statistic[retransmissions](title="packets whose frames were sent again"; source=retransmission; record=count,vector?; interpolationmode=none);
        @statistic[timeouts](title="probe timeouts"; source=timeout; record=count,vector?; interpolationmode=none);
    gates:
        inout upper;
        input socketIn;
        output socketOut;
    submodules:
        security: Quic {
            isTunnel = false;
            streams = default(parent.streams);
            scheduler = default(parent.scheduler);
            congestionControl = default(parent.congestionControl);
            @display("p=90,80;t=,r");
        }
        udp: UdpCarrier {
            remoteAddress = parent.remoteAddress;
            port = parent.port;
            ipVersion = parent.ipVersion;
            @display("p=90,190;t=,r");
        }
    connections:
        upper <--> security.upper;
        security.lower <--> udp.upper;
        udp.socketOut --> { @display("m=s"); } --> socketOut;
        udp.socketIn <-- { @display("m=s"); } <-- socketIn;
}
