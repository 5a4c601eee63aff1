package tunnelsim.net;

import inet.linklayer.ppp.Ppp;

//
// INET's point-to-point link layer with a chosen overhead per frame. The default is the
// 14 bytes that Linux's traffic shapers and byte counters see of an Ethernet frame.
//
simple FramedPpp extends Ppp
{
    parameters:
        @class(FramedPpp);
        int frameOverhead @unit(B) = default(14B); // 7B is PPP's own; 38B is Ethernet with checksum, preamble and gap
        mtu = default(1500B);
}
