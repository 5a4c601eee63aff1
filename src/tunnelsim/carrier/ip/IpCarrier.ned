package tunnelsim.carrier.ip;

import inet.common.SimpleModule;
import tunnelsim.contract.ICarrier;

//
// Carries each packet of ~Esp or ~Ah straight in IP, where there is no port: `port` tells the tunnels of a host apart.
// With static keys it is the SPI of both directions, there is one connection, and a server that has no `remoteAddress`
// takes that of the first packet.
//
// With IKEv2 each IKE SA is a connection. IKE, and ESP that passes a NAT, use UDP's ports 500 and 4500, which all
// tunnels of a host share. A server sends to wherever its client's last datagram came from.
//
// A packet has the don't-fragment bit of the one inside it, and counts for that one's socket while it is in the host.
//
simple IpCarrier extends SimpleModule like ICarrier
{
    parameters:
        @class(IpCarrier);
        string remoteAddress = default(""); // the other end: an address or a module path
        int port = default(5201); // from 256 on; with static keys the SPI
        int ipVersion = default(hostIpVersion()); // 4 or 6
        int receiveBuffer @unit(B) = default(208KiB); // what is kept for a reader that pauses or is busy; a full packet takes 2304B
        displayStringTextFormat = default("SPI {port}");
        @display("i=block/socket");
        @signal[overflow](type=bool);
        @statistic[overflows](title="packets dropped by a full receive buffer"; source=overflow; record=count);
    gates:
        inout upper;
        input socketIn;
        output socketOut;
}
