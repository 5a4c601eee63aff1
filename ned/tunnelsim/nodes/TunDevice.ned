package tunnelsim.nodes;

import inet.linklayer.contract.ITunnelInterface;
import inet.networklayer.common.NetworkInterface;
import inet.queueing.common.BackPressureBarrier;
import inet.queueing.contract.IPacketQueue;
import inet.queueing.server.PacketServer;
import tunnelsim.tunnel.TunDriver;

//
// The network interface of a tunnel. The ~TunEndpoint that opens it sets its address and
// MTU and holds its queue. INET's ~TunInterface has no queue and cannot wait for its reader.
//
// With a `shapedRate`, packets pass a queue and a shaper before they reach the tunnel, as those that `tc` puts on a
// device. The shaper holds each packet for its time at that rate, where Linux's lets it go at once if it has the tokens.
//
module TunDevice extends NetworkInterface like ITunnelInterface
{
    parameters:
        string interfaceTableModule;
        double shapedRate @unit(bps) = default(inf bps); // counts the bytes of the IP packets
        string queueKind = default("droptail"); // before the shaper: or "red", "codel" or "fq_codel"
        bool isShaped = require("shapedRate", shapedRate >= 1kbps, "must be at least 1kbps") && shapedRate < inf bps;
        queue.packetCapacity = default(100);
        bool isWireless = false;
        bool pointToPoint = true;
    gates:
        input upperLayerIn;
        output upperLayerOut;
    submodules:
        queue: <default(queueType(queueKind, "DropTailQueue"))> like IPacketQueue if isShaped {
            @display("p=100,100");
        }
        shaper: PacketServer if isShaped {
            processingTime = 0s;
            processingBitrate = parent.shapedRate;
            @display("p=100,200");
        }
        outlet: BackPressureBarrier if isShaped { // the shaper needs one of INET's queueing modules after it
            @display("p=100,300");
        }
        driver: TunDriver {
            @display("p=300,300");
        }
    connections:
        upperLayerIn --> { @display("m=n"); } --> driver.upperLayerIn if !isShaped;
        upperLayerIn --> { @display("m=n"); } --> queue.in if isShaped;
        queue.out --> shaper.in if isShaped;
        shaper.out --> outlet.in if isShaped;
        outlet.out --> driver.upperLayerIn if isShaped;
        driver.upperLayerOut --> { @display("m=n"); } --> upperLayerOut;
}
