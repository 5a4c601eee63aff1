package tunnelsim.traffic;

import inet.common.SimpleModule;
import tunnelsim.contract.IPayload;

//
// Accepts any number of ~MessageSender connections, and measures and checks their messages.
// It is ready once a connection has ended in order.
//
// Delay and goodput count what arrives from `warmup` after a connection opens. With a `duration`
// it aborts the connection that much later, which also stops a sender that has no limit. Plain UDP tells the sender nothing.
//
simple MessageReceiver extends SimpleModule like IPayload
{
    parameters:
        @class(MessageReceiver);
        double warmup @unit(s) = default(0s);
        double duration @unit(s) = default(inf s);
        double readRate @unit(bps) = default(inf bps); // a slow reader; 0bps never reads
        double deadline @unit(s) = default(inf s); // a message with a longer delay counts as late
        bool echo = default(false); // send each datagram back
        displayStringTextFormat = default("read {messagesRead} messages");
        @display("i=block/sink");

        @signal[ready](type=bool);
        @signal[read](type=long);
        @signal[delay](type=simtime_t);
        @signal[late](type=bool);
        @signal[goodput](type=double);
        @signal[longestStall](type=simtime_t);
        @signal[duplicate](type=bool);
        @signal[misordered](type=bool);
        @signal[overtaken](type=bool);
        @signal[altered](type=bool);
        @statistic[completed](title="connections that ended in order"; source=ready; record=count);
        @statistic[bytesRead](title="messages read"; source=read; unit=B; record=count,sum,vector?; interpolationmode=none);
        @statistic[delay](title="from when a message was due to its last byte"; unit=s; record=mean,max,vector?; interpolationmode=none);
        @statistic[late](title="the share of messages whose delay exceeded the deadline"; record=mean);
        @statistic[firstReadAt](title="when the first message was read"; source=timeOf(read); unit=s; record=first);
        @statistic[goodput](title="goodput of each sender"; unit=bps; record=mean,sum);
        @statistic[longestStall](title="longest time from a read to the next, to a failure or to the end of the duration"; unit=s; record=max);
        @statistic[duplicates](title="messages that arrived again"; source=duplicate; record=count);
        @statistic[misordered](title="ordered messages that arrived after a later ordered one of their stream"; record=count);
        @statistic[overtaken](title="messages that arrived after any later one"; record=count);
        @statistic[altered](title="messages that arrived with another stream, order flag or protocol identifier"; record=count);
    gates:
        inout lower;
}
