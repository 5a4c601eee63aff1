package tunnelsim.carrier.sctp;

//
// SCTP in a process, whose packets are the messages of the security layer below it (RFC 8261). Each association has one
// session of that layer, one path, and the MTU that the session leaves it. ~DataChannelCarrier has one of these, which
// takes the parameters of a host's ~TunnelSctp.
//
simple EncapsulatedSctp extends TunnelSctp
{
    parameters:
        @class(EncapsulatedSctp);
    gates:
        inout lower;
}
