package tunnelsim.traffic;

import inet.common.SimpleModule;
import tunnelsim.contract.IPayload;

//
// Answers any number of ~Caller modules, each from its first packet on and for the rest of its duration.
//
simple Callee extends SimpleModule like IPayload
{
    parameters:
        @class(Callee);
        double jitterBuffer @unit(s) = default(60ms); // how much later than the median a packet may come and still be played
        double adaptInterval @unit(s) = default(1s); // how often that median is taken anew; with inf s the first packet's delay stays
        @display("i=device/cellphone");
        @signal[delay](type=simtime_t);
        @statistic[delay](title="one-way delay of the packets that arrived"; unit=s; record=count,mean,max,vector?; interpolationmode=none);
        @signal[ready](type=bool);
    gates:
        inout lower;
}
