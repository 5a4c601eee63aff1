package tunnelsim.traffic;

import inet.common.SimpleModule;
import tunnelsim.contract.IPayload;

//
// Connects, writes as fast as the connection takes data, and closes. It stops at `size`
// or after `duration`, whichever comes first. It is ready once it is connected.
//
simple BulkSender extends SimpleModule like IPayload
{
    parameters:
        @class(BulkSender);
        int size @unit(B) = default(-1B); // -1B for no limit
        double duration @unit(s) = default(inf s); // counted from when the connection opens
        int writeSize @unit(B) = default(16KiB);
        string startAfter = default(""); // connect when this module is ready; empty is the start of the run
        double startTime @unit(s) = default(0s); // counted from startAfter
        bool required = default(true); // the run fails if this never connects, or if a time limit cuts it short
        bool isTraffic = default(true); // false leaves it out of the run's goodput and its other columns
        bool isCrossTraffic = default(false); // it only competes with the run's own flows, and ends with them
        displayStringTextFormat = default("wrote {bytesWritten} B");
        @display("i=block/source");
        @signal[released](type=bool);
        @signal[ready](type=bool);
        @signal[failed](type=bool);
        @signal[written](type=long);
        @signal[writeTime](type=simtime_t);
        @statistic[writeTime](title="from the opening until the last write of `size` returned"; unit=s; record=last);
        @statistic[releasedAt](title="when the module in startAfter was ready"; source=timeOf(released); unit=s; record=last);
        @statistic[failedAt](title="when the connection failed"; source=timeOf(failed); unit=s; record=last);
        @statistic[bytesWritten](title="bytes written"; source=written; unit=B; record=sum);
    gates:
        inout lower;
}
