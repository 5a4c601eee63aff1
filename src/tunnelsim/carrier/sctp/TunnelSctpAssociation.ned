package tunnelsim.carrier.sctp;

import inet.transportlayer.sctp.SctpAssociation;

//
// One association of an ~SctpCarrier. ~TunnelSctp creates it.
//
simple TunnelSctpAssociation extends SctpAssociation
{
    parameters:
        @class(TunnelSctpAssociation);
}
