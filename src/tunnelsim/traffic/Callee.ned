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
        double jitterBuffer @unit(s) = default(60ms); // a packet is played at least this long after the fastest recent one would have come
        double adaptInterval @unit(s) = default(5s); // how often the wait is set to what 95% of the packets since then needed; with inf s it never changes
        @display("i=device/cellphone");
        @signal[delay](type=simtime_t);
        @statistic[delay](title="one-way delay of the packets that arrived"; unit=s; record=count,mean,max,vector?; interpolationmode=none);
        @signal[ready](type=bool);
    gates:
        inout lower;
}
