package tunnelsim.nodes;

import inet.linklayer.contract.ITunnelInterface;
import inet.networklayer.common.NetworkInterface;
import tunnelsim.tunnel.TunDriver;

//
// The network interface of a tunnel. The ~TunEndpoint that opens it sets its address and
// MTU and holds its queue. INET's ~TunInterface has no queue and cannot wait for its reader.
//
module TunDevice extends NetworkInterface like ITunnelInterface
{
    parameters:
        string interfaceTableModule;
        bool isWireless = false;
        bool pointToPoint = true;
    gates:
        input upperLayerIn;
        output upperLayerOut;
    submodules:
        driver: TunDriver {
            @display("p=200,100");
        }
    connections:
        upperLayerIn --> { @display("m=n"); } --> driver.upperLayerIn;
        driver.upperLayerOut --> { @display("m=n"); } --> upperLayerOut;
}
