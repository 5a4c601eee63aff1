package tunnelsim.traffic;

import inet.common.SimpleModule;

//
// What ~Browser, ~Caller, ~StopAndWaitSender and ~Reconnector share. Each is ready when it is done.
//
simple Initiator extends SimpleModule
{
    parameters:
        string startAfter = default(""); // connect when this module is ready; empty is the start of the run
        double startTime @unit(s) = default(0s); // counted from startAfter
        bool required = default(true); // the run fails if this never connects, or if a time limit cuts it short
        @display("i=block/source");
        @signal[released](type=bool);
        @signal[ready](type=bool);
        @signal[failed](type=bool);
        @statistic[releasedAt](title="when the module in startAfter was ready"; source=timeOf(released); unit=s; record=last);
        @statistic[failedAt](title="when a connection last failed"; source=timeOf(failed); unit=s; record=last);
        @statistic[completed](title="1 if it came to its end"; source=ready; record=count);
    gates:
        inout lower;
}
