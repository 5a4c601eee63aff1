package tunnelsim.carrier.datachannel;

import inet.common.SimpleModule;

//
// Opens a channel for each stream of a ~DataChannelCarrier, when the first message is written to it.
//
// <b>Standards.</b> RFC 8832. DATA_CHANNEL_OPEN goes ahead of that message, which need not wait for the answer. Until
// anything has arrived on the channel, its messages are sent in order, so that none overtakes the request.
//
// <b>Deviations.</b> Order and reliability are chosen for each message, and not once for the channel. Either end may open
// any stream, whether odd or even. A channel lasts as long as the association.
//
simple DataChannels extends SimpleModule
{
    parameters:
        @class(DataChannels);
        bool negotiated = default(false); // the applications have agreed on the channels, so none needs opening
        int labelSize @unit(B) = default(0B); // of the name and the protocol in each request
        displayStringTextFormat = default("{status}");
        @display("i=block/dispatch");
    gates:
        inout upper;
        inout lower;
}
