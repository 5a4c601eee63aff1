package tunnelsim.net;

//
// The settings of one direction of a ~Link, under a path that is easy to write, such as `*.link.forward.delay`.
// The ~LossyLink channel of the same name carries the frames. INET's ScenarioManager can change the mutable ones.
//
module LinkDirection
{
    parameters:
        @class(LinkDirection);
        double datarate @mutable @unit(bps);
        double delay @mutable @unit(s); // one way
        double lossRate @mutable; // of frames, 0 to 1
        double lossBurst @mutable; // the mean number of frames that are lost in a row
        string trace = default(""); // a CSV file with time_s and any of rate_mbps, delay_ms and loss_pct, or a Mahimahi trace. It takes the place of those parameters
        @display("i=block/cogwheel;is=s");
}
