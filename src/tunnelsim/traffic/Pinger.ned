package tunnelsim.traffic;

import inet.applications.contract.IApp;
import inet.common.SimpleModule;

//
// Sends ICMP echo requests and times the replies, however late they come. INET's ~PingApp
// cannot wait for a tunnel, and forgets a request after 100 more.
//
simple Pinger extends SimpleModule like IApp
{
    parameters:
        @class(Pinger);
        string remoteAddress; // an address or a module path
        int ipVersion = default(hostIpVersion()); // 4 or 6
        int size @unit(B) = default(56B); // of the ICMP payload
        volatile double interval @unit(s) = default(100ms);
        double duration @unit(s) = default(10s); // counted from the first request
        string startAfter = default(""); // start when this module is ready; empty is the start of the run
        double startTime @unit(s) = default(0s); // counted from startAfter
        bool required = default(true); // the run fails if this never starts, or if a time limit cuts short a duration that the ini file gives
        @display("i=block/timer");
        @signal[released](type=bool);
        @signal[requestSent](type=bool);
        @signal[rtt](type=simtime_t);
        @statistic[requests](title="echo requests sent"; source=requestSent; record=count);
        @statistic[rtt](title="round-trip time"; unit=s; record=median,mean,max,count,vector?; interpolationmode=none);
    gates:
        input socketIn;
        output socketOut;
}
