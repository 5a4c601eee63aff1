package tunnelsim.carrier.ip;

import inet.common.SimpleModule;
import tunnelsim.contract.ICarrier;

//
// Carries each packet of ~Esp or ~Ah straight in IP. It has one connection, and there is no port on the wire: `port`
// is the SPI of both directions. A server that has no `remoteAddress` takes that of the first packet.
//
// A packet has the don't-fragment bit of the one inside it, and counts for that one's socket while it is in the host.
//
simple IpCarrier extends SimpleModule like ICarrier
{
    parameters:
        @class(IpCarrier);
        string remoteAddress = default(""); // the other end: an address or a module path
        int port = default(5201); // the SPI, from 256 on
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
