package tunnelsim.nodes;

import inet.linklayer.contract.IPppInterface;
import inet.networklayer.common.NetworkInterface;
import inet.queueing.contract.IPacketQueue;
import tunnelsim.net.FramedPpp;

//
// A point-to-point interface with Ethernet's MTU and header, behind a queue.
//
module LinkInterface extends NetworkInterface like IPppInterface
{
    parameters:
        string interfaceTableModule;
        string queueKind = default("droptail"); // or "red", "codel" or "fq_codel"
        *.interfaceTableModule = default(absPath(this.interfaceTableModule));
        queue.packetCapacity = default(100);
    gates:
        input upperLayerIn;
        output upperLayerOut;
        inout phys @labels(PppFrame);
    submodules:
        queue: <default(queueType(queueKind, "tunnelsim.queue.QuickDropTailQueue"))> like IPacketQueue {
            @display("p=150,100");
        }
        ppp: FramedPpp {
            @display("p=300,200");
        }
    connections:
        upperLayerIn --> { @display("m=n"); } --> queue.in;
        queue.out --> ppp.upperLayerIn;
        ppp.upperLayerOut --> { @display("m=n"); } --> upperLayerOut;
        phys <--> { @display("m=s"); } <--> ppp.phys;
}
