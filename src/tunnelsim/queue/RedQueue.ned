package tunnelsim.queue;

import inet.queueing.contract.IPacketQueue;
import inet.queueing.queue.CompoundPacketQueueBase;

//
// INET's random early detection, with thresholds that follow the queue's capacity as those of Linux's `tc` do. The
// submodule `red` has them. They count packets, where Linux counts bytes.
//
module RedQueue extends CompoundPacketQueueBase like IPacketQueue
{
    parameters:
        bool useEcn = default(false); // mark a packet that uses ECN, and keep it
        double expectedDatarate @unit(bps) = default(10Mbps); // decides how fast the average falls while the queue is empty
        packetCapacity = default(1000);
        bool isLimited = require("packetCapacity", packetCapacity > 0, "RED needs a limit, from which its thresholds follow");
        red.useEcn = default(this.useEcn);
        red.packetCapacity = default(this.packetCapacity);
        red.maxth = default(this.packetCapacity / 4.0);
        red.minth = default(this.packetCapacity / 12.0);
        red.wq = default(pow(0.5, max(1, ceil(log(this.packetCapacity / 12.0) / log(2))))); // the average covers about minth packets
        red.pkrate = default(this.expectedDatarate / 12112bps); // full frames
    submodules:
        red: MarkingRedDropper {
            @display("p=100,100");
        }
        fifo: <default("PacketQueue")> like IPacketQueue {
            @display("p=100,200");
        }
    connections:
        in --> { @display("m=n"); } --> red.in;
        red.out --> fifo.in;
        fifo.out --> { @display("m=s"); } --> out;
}
