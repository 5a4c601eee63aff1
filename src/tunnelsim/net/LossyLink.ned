package tunnelsim.net;

//
// One direction of a link with random loss and one outage. A lost frame takes its time on
// the wire and is discarded by the receiver. An outage is silent: the interfaces stay up,
// and the hosts learn of it only from what does not arrive. In a ~Link, its rate, delay and loss
// can follow the trace of a ~LinkDirection.
//
channel LossyLink extends ned.DatarateChannel
{
    parameters:
        @class(LossyLink);
        string startAfter = default(""); // loss, outageStart and the statistics count from when this module is ready; empty is the start of the run
        double lossRate @mutable = default(0); // the probability of losing a frame, 0 to 1
        double lossBurst @mutable = default(1); // the mean number of frames that are lost in a row, at the same lossRate; with 1 each loss is independent
        double jitter @unit(s) = default(0s); // each frame takes up to this much longer, uniformly, but overtakes none
        double outageStart @unit(s) = default(0s);
        double outageDuration @unit(s) = default(0s); // every frame that starts in this time is lost
        bool down @mutable = default(false); // an outage that another module begins and ends
        bool shaped = default(false); // a fast wire behind a shaper: a ~FramedPpp lets frames out by a token bucket of one full frame, and each takes only `delay` to cross
        bool dropsFragments = default(false); // a firewall at the far end that passes no IP fragment, from the start of the run
        int onlyIpVersion = default(0); // with 4 or 6, a packet of the other version stops the run
        bool countsAsWire = default(true); // for the bytes on the wire per payload byte; of several links in a row, only one should
        @signal[frameBytes](type=long);
        @signal[frameLost](type=bool);
        @statistic[wireBytes](title="bytes sent, lost frames included"; source=frameBytes; unit=B; record=sum,count);
        @statistic[lostFrames](title="frames lost"; source=frameLost; record=count);
}
