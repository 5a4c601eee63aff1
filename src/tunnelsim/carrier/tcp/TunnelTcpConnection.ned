package tunnelsim.carrier.tcp;

import inet.transportlayer.tcp.TcpConnection;

//
// One connection of ~TunnelTcp, created at run time. Of the sender's signals it emits
// cwnd, ssthresh, srtt, rto, numRtos and unacked.
//
simple TunnelTcpConnection extends TcpConnection
{
    parameters:
        @class(TunnelTcpConnection);
}
