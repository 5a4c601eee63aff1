package tunnelsim.tunnel;

import inet.common.Module;
import inet.queueing.contract.IPacketQueue;

//
// Holds the packets that wait for a ~TunEndpoint, which creates it as its submodule `txQueue`.
// Beyond the kinds that `queueKind` names, it can be any of INET's queues, as in
// `**.tunnel[0].payload.txQueue.qdisc.typename = "PriorityQueue"`.
//
// The queue has Linux's name for it, so that `**.queue.packetCapacity` sets only the links' queues.
//
module TunQueue extends Module
{
    parameters:
        @class(TunQueue);
        string kind; // the endpoint's queueKind
        int capacity; // the endpoint's queueCapacity
        qdisc.packetCapacity = default(this.capacity);
        qdisc.tunnelCapacity = this.capacity;
        @display("i=block/queue");
        @signal[packetDropped](type=inet::Packet);
    gates:
        output out @loose; // through it, a queue that has held packets back announces them
    submodules:
        qdisc: <default(queueType(kind, "TunDropTailQueue"))> like IPacketQueue {
            @display("p=150,100");
        }
    connections allowunconnected:
        qdisc.out --> out;
}
