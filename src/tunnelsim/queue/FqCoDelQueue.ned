package tunnelsim.queue;

import inet.queueing.contract.IPacketQueue;

//
// A ~CoDelQueue for each flow, with the defaults of Linux's `fq_codel`. The flows take turns, and one that has had
// nothing waiting goes first. When all together exceed `packetCapacity`, the longest loses its older half.
//
// A flow is a hash of the outermost addresses, protocol and ports, so all that is inside a tunnel is one flow. As on
// Linux, the host that wraps TCP in IPsec can still tell those connections apart.
//
// <b>Standards.</b> RFC 8290. There is no limit of memory and no threshold for early marks.
//
simple FqCoDelQueue extends CoDelQueue like IPacketQueue
{
    parameters:
        int flows = default(1024); // the values of the hash; flows with the same one share a queue
        int quantum @unit(B) = default(1514B); // what a flow may send in one turn
        useEcn = default(true);
        packetCapacity = default(10240);
}
