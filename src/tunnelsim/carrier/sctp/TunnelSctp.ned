package tunnelsim.carrier.sctp;

import inet.transportlayer.contract.ISctp;
import inet.transportlayer.sctp.Sctp;

//
// INET's SCTP, which also holds the associations of each ~SctpCarrier on its host. INET's own
// applications get INET's own associations from it.
//
// A carrier's associations follow these parameters of INET's ~Sctp: arwnd, rtoInitial, rtoMin,
// rtoMax, rtoAlpha, rtoBeta, assocMaxRetrans, pathMaxRetrans, maxInitRetrans, hbInterval,
// validCookieLifetime, sackPeriod, sackFrequency, sackNow, numGapReports, maxBurst and
// initialWindow. Setting any other on a host whose carriers use SCTP is refused.
//
simple TunnelSctp extends Sctp like ISctp
{
    parameters:
        @class(TunnelSctp);
        arwnd = default(256 * 1024); // the receive buffer in bytes, and so the longest message
        validCookieLifetime = default(60s); // RFC 9260, section 16
}
