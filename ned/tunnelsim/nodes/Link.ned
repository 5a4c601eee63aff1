package tunnelsim.nodes;

import tunnelsim.net.LossyLink;

//
// A duplex link: the ~LossyLink channels `forward`, from a to b, and `reverse`. Connect
// an interface to each gate, without a channel.
//
module Link
{
    parameters:
        @class(DuplexLink);
        double datarate @unit(bps);
        double delay @unit(s) = default(0s); // one way
        double lossRate = default(0); // of frames in each direction, 0 to 1
        double outageStart @unit(s) = default(0s);
        double outageDuration @unit(s) = default(0s);
        bool dropsFragments = default(false); // a firewall that passes no IP fragment
        string startAfter = default(""); // loss and outageStart count from when this module is ready
        **.datarate = default(this.datarate);
        **.delay = default(this.delay);
        **.lossRate = default(this.lossRate);
        **.outageStart = default(this.outageStart);
        **.outageDuration = default(this.outageDuration);
        **.dropsFragments = default(this.dropsFragments);
        **.startAfter = default(this.startAfter);
        @display("i=misc/cloud");
    gates:
        inout a;
        inout b;
    connections:
        a$i --> forward: LossyLink --> b$o;
        b$i --> reverse: LossyLink --> a$o;
}
