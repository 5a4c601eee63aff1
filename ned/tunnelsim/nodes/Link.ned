package tunnelsim.nodes;

import tunnelsim.net.LinkDirections;
import tunnelsim.net.LossyLink;

//
// A duplex link: the ~LossyLink channels `forward`, from a to b, and `reverse`. Connect
// an interface to each gate, without a channel. INET's ScenarioManager can change the
// mutable parameters, here for both directions or in a ~LinkDirection for one.
//
module Link extends LinkDirections
{
    parameters:
        @class(DuplexLink);
        double datarate @mutable @unit(bps);
        double delay @mutable @unit(s) = default(0s); // one way
        double lossRate @mutable = default(0); // of frames in each direction, 0 to 1
        double lossBurst @mutable = default(1); // the mean number of frames that are lost in a row
        double outageStart @unit(s) = default(0s);
        double outageDuration @unit(s) = default(0s);
        bool dropsFragments = default(false); // a firewall that passes no IP fragment
        int onlyIpVersion = default(0); // with 4 or 6, a packet of the other version stops the run
        string startAfter = default(""); // loss and outageStart count from when this module is ready
        *.datarate = default(this.datarate);
        *.delay = default(this.delay);
        *.lossRate = default(this.lossRate);
        *.lossBurst = default(this.lossBurst);
        **.outageStart = default(this.outageStart);
        **.outageDuration = default(this.outageDuration);
        **.dropsFragments = default(this.dropsFragments);
        **.onlyIpVersion = default(this.onlyIpVersion);
        **.startAfter = default(this.startAfter);
        @display("i=misc/cloud");
    gates:
        inout a;
        inout b;
    connections:
        a$i --> forward: LossyLink {
            datarate = default(parent.forward.datarate);
            delay = default(parent.forward.delay);
            lossRate = default(parent.forward.lossRate);
            lossBurst = default(parent.forward.lossBurst);
        } --> b$o;
        b$i --> reverse: LossyLink {
            datarate = default(parent.reverse.datarate);
            delay = default(parent.reverse.delay);
            lossRate = default(parent.reverse.lossRate);
            lossBurst = default(parent.reverse.lossBurst);
        } --> a$o;
}
