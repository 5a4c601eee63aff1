package tunnelsim.tunnel;

import inet.queueing.queue.DropTailQueue;

//
// A tunnel's default queue. It is INET's drop-tail queue, but only the tunnel's `queueCapacity` sets it, so that a
// pattern for the links' queues, such as `**.packetCapacity`, does not change the tunnels too.
//
// Like Linux's TUN device, it frees its places 16 at a time if it has 32 or more, so a full queue drops in bursts.
//
simple TunDropTailQueue extends DropTailQueue
{
    parameters:
        @class(TunDropTailQueue);
        int tunnelCapacity; // the endpoint's queueCapacity
        packetCapacity = this.tunnelCapacity;
        dataCapacity = -1b;
        dropperClass = "inet::queueing::PacketAtCollectionEndDropper";
        comparatorClass = "";
        bufferModule = "";
}
