package tunnelsim.queue;

import inet.queueing.contract.IPacketQueue;
import inet.queueing.queue.PacketQueue;

//
// Controlled delay, with the defaults of Linux's `codel`. Once every packet has waited longer than `target` for a
// whole `interval`, it drops one as it leaves, and then more at ever shorter distances. A packet that finds
// `packetCapacity` others is dropped at once.
//
// <b>Standards.</b> RFC 8289. Linux estimates the square root in its rule, and this computes it.
//
simple CoDelQueue extends PacketQueue like IPacketQueue
{
    parameters:
        @class(CoDelQueue);
        double target @unit(s) = default(5ms);
        double interval @unit(s) = default(100ms);
        bool useEcn = default(false); // mark a packet that uses ECN, and keep it
        packetCapacity = default(1000);
        dataCapacity = -1b;
        dropperClass = "";
        comparatorClass = "";
        bufferModule = "";
        @signal[marked](type=bool);
        @statistic[marks](title="packets that got an ECN mark"; source=marked; record=count);
        @statistic[earlyDrops](title="packets dropped because they had waited too long"; source=packetDropReasonIsCongestion(packetDropped); record=count);
}
