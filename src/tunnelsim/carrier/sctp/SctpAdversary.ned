package tunnelsim.carrier.sctp;

import inet.common.SimpleModule;

//
// An attacker inside the simulation, on a router's path (Seggelmann, figures 6.1 and 6.2). It has no keys.
//
// It reads whatever lies under no cipher, in both directions and in any depth of tunnels. Its statistics count from the
// first packet with an application's data on, so they leave the handshakes out. What is retransmitted counts again.
//
// It changes only what it can read of an SCTP packet that directly follows the IP header:
//
//  - reorder: it holds a target until the next one comes, and swaps their TSNs and stream sequence numbers.
//  - drop: it replaces a target by a FORWARD-TSN that skips it.
//  - abort: it replaces a packet by an ABORT with the same ports and verification tag.
//
// The targets of the first two are packets with one whole, ordered message of `stream`, sent for the first time.
//
// <b>Deviations.</b> It forges no SACK. If the FORWARD-TSN is believed, the receiver's own SACK misleads the sender.
// If not, a forged one could only stall the association. It ignores packets that IP has fragmented, and learns nothing
// from lengths and times. It takes the packets of SSH and OpenVPN for ciphertext even if their cipher is "none".
//
simple SctpAdversary extends SimpleModule
{
    parameters:
        @class(SctpAdversary);
        string ipv4Module; // of the router
        string attack @enum("none", "reorder", "drop", "abort") = default("none");
        int stream = default(1); // DTLS's handshakes are on 0
        int every = default(20); // it attacks one of so many targets
        double patience @unit(s) = default(100ms); // a held packet that finds no partner goes on unchanged
        displayStringTextFormat = default("{attack}");
        @display("i=block/star");
        @signal[attacked](type=bool);
        @signal[payloadPassed](type=long);
        @signal[payloadRead](type=long);
        @signal[dataHeadersPassed](type=long);
        @signal[dataHeadersRead](type=long);
        @signal[controlChunksPassed](type=long);
        @signal[controlChunksRead](type=long);
        @statistic[attacks](title="pairs swapped, or packets replaced"; source=attacked; record=count);
        @statistic[payloadPassed](title="applications' data that passed"; unit=B; record=sum);
        @statistic[payloadRead](title="applications' data that it could read"; unit=B; record=sum);
        @statistic[dataHeadersPassed](title="DATA chunks that passed"; record=sum);
        @statistic[dataHeadersRead](title="DATA chunks whose stream and numbers it could read"; record=sum);
        @statistic[controlChunksPassed](title="other chunks that passed"; record=sum);
        @statistic[controlChunksRead](title="other chunks that it could read"; record=sum);
}
