package tunnelsim.traffic;

import inet.common.SimpleModule;
import tunnelsim.contract.IPayload;

//
// Connects, writes numbered messages, and closes: an interactive source with an `interval`,
// a saturated one without. It stops at `count` or after `duration`. A message that is due while
// the connection is full waits, and that counts as its delay. It is ready once it is connected.
//
// The volatile parameters are read for each message.
//
simple MessageSender extends SimpleModule like IPayload
{
    parameters:
        @class(MessageSender);
        volatile int size @unit(B) = default(1000B);
        volatile double interval @unit(s) = default(0s); // 0s writes as fast as the connection takes them
        int count = default(-1); // -1 for no limit
        double duration @unit(s) = default(inf s); // counted from when the connection opens
        int streams = default(1); // the messages take them in turn
        volatile bool ordered = default(true);
        volatile int maxRetransmissions = default(-1); // after which a carrier may give a message up; -1 is never
        volatile double lifetime @unit(s) = default(inf s); // after which a carrier may give a message up, counted from its write
        volatile int protocolId = default(0);
        volatile int priority = default(0); // for a stream scheduler; 0 is the most important
        volatile double weight = default(1); // its stream's share under the scheduler weighted_fair
        string startAfter = default(""); // connect when this module is ready; empty is the start of the run
        double startTime @unit(s) = default(0s); // counted from startAfter
        bool required = default(true); // the run fails if this never connects, or if a time limit cuts it short
        bool isCrossTraffic = default(false); // it only competes with the run's own flows, and ends with them
        displayStringTextFormat = default("wrote {written} messages");
        @display("i=block/source");

        @signal[released](type=bool);
        @signal[ready](type=bool);
        @signal[failed](type=bool);
        @signal[written](type=long);
        @signal[echo](type=simtime_t);
        @statistic[releasedAt](title="when the module in startAfter was ready"; source=timeOf(released); unit=s; record=last);
        @statistic[failedAt](title="when the connection failed"; source=timeOf(failed); unit=s; record=last);
        @statistic[bytesWritten](title="messages written"; source=written; unit=B; record=count,sum);
        @statistic[echoTime](title="from when a message was due to its echo"; source=echo; unit=s; record=count,mean,vector?; interpolationmode=none);
        @statistic[missingEchoes](title="messages without an echo"; source=count(written) - count(echo); record=last);
    gates:
        inout lower;
}
