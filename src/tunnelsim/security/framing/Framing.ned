package tunnelsim.security.framing;

import inet.common.SimpleModule;
import tunnelsim.contract.ISecurity;

//
// Keeps messages apart in a byte stream, by two bytes of length before each. It protects nothing and has no handshake.
// The layer `plain/tcp` is this under a TUN device, and takes a tunnel of datagrams through a firewall that passes only TCP.
//
// <b>Standards.</b> The framing of RFC 4571, which OpenVPN without encryption also has.
//
// <b>Deviations.</b> As a layer it carries whole IP packets. A relay such as udptunnel carries only the payload of
// each UDP datagram, which is 28 bytes less.
//
simple Framing extends SimpleModule like ISecurity
{
    parameters:
        @class(Framing);
        displayStringTextFormat = default("{status}");
        @display("i=block/encap");
        @signal[dataBytesSent](type=long);
        @statistic[dataBytesSent](title="messages sent, with their lengths"; unit=B; record=count,sum,vector?; interpolationmode=none);
    gates:
        inout upper;
        inout lower;
}
