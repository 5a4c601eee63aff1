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
        // "linux" acknowledges, updates its window and limits bursts as Linux 6.12 does. "classic" does so as INET and FreeBSD.
        string profile @enum("linux", "classic") = default("linux");
        arwnd = default(106496); // the receive window in bytes: half of Linux's buffer, whose rest is for bookkeeping
        rtoInitial = default(1s); // RFC 9260, section 16. Linux 6.12 still has RFC 4960's 3 s
        validCookieLifetime = default(60s); // RFC 9260, section 16
}
