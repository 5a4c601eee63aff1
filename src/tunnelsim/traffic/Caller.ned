package tunnelsim.traffic;

import tunnelsim.contract.IPayload;

//
// Calls a ~Callee. Both talk without pause, in RTP packets, and each plays what it hears after a jitter buffer. The
// run's column `mos` rates the call by the E-model (ITU-T G.107).
//
// <b>Deviations.</b> There is no signalling, RTCP, silence suppression or forward error correction. The E-model has its
// default values for noise and echo, and the codecs have those of ITU-T G.113 with packet loss concealment.
//
simple Caller extends Initiator like IPayload
{
    parameters:
        @class(Caller);
        string codec = default("g711"); // or "g729"; the callee answers with the same
        double packetInterval @unit(s) = default(20ms);
        double duration @unit(s) = default(30s); // counted from when the connection opens
        double jitterBuffer @unit(s) = default(60ms); // a packet is played at least this long after the fastest recent one would have come
        double adaptInterval @unit(s) = default(5s); // how often the wait is set to what 95% of the packets since then needed; with inf s it never changes
        @display("i=device/cellphone");
        @signal[delay](type=simtime_t);
        @statistic[delay](title="one-way delay of the packets that arrived"; unit=s; record=count,mean,max,vector?; interpolationmode=none);
}
