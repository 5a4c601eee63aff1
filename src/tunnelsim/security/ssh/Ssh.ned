package tunnelsim.security.ssh;

import inet.common.SimpleModule;
import tunnelsim.contract.ISecurity;

//
// SSH over a reliable transport. Each connection of the layer above is a channel of one
// session, which begins with the first of them. A ~PortForwarder above it opens channels from
// both ends. Nothing is encrypted, but every packet has its real length and place.
//
// Over a carrier with more than one stream, channels are mapped to streams (Seggelmann,
// "SCTP: Strategies to Secure End-To-End Communication", section 8.2.2). A packet then has three
// sequence numbers and an explicit IV, and all streams are drained around a key exchange and
// before the end.
//
// The defaults are those of OpenSSH 9.2. The client switches Nagle's rule off once it is authenticated. The
// server does so only for a channel that stands for a command, such as scp's, and so not for a tunnel or
// a forwarded port, as with `ssh -N`. A tunnel reads its device until the peer's window is spoken for, and
// drops a packet that finds too little of the window left.
//
// <b>Standards.</b> The transport layer (RFC 4253), public-key authentication (RFC 4252) and
// the connection protocol (RFC 4254). Free texts and lists are sized as OpenSSH 9.2's, and
// windows are adjusted by its rule. The hybrid with ML-KEM is that of OpenSSH 10. ML-KEM alone and ML-DSA are only
// proposed for SSH, so their messages have the sizes of FIPS 203 and 204 in the usual encoding.
//
// <b>Deviations.</b> Each side has one algorithm of each kind; if they differ the run stops with an
// error. There is no compression, shell or keep-alive message. A channel's priority, weight and
// reliability reach the peer at no cost in bytes. Unreliable data takes no window, since that
// of a lost message would never come back. A forwarded association's EOF has a byte count,
// because data on other streams can arrive after it.
//
simple Ssh extends SimpleModule like ISecurity
{
    parameters:
        @class(Ssh);
        string cipher = default("chacha20-poly1305@openssh.com"); // OpenSSH's name, or "none"
        string mac = default("umac-64-etm@openssh.com"); // unless the cipher has its own
        string keyExchange = default("sntrup761x25519-sha512@openssh.com"); // or curve25519-sha256, mlkem768x25519-sha256, mlkem768-sha256 and others
        string hostKey = default("ed25519"); // or ecdsa-256, rsa-2048, rsa-3072, rsa-4096, ml-dsa-44, ml-dsa-65, ml-dsa-87
        string userKey = default("ed25519");
        int rekeyBytes @unit(B) = default(-1B); // new keys after this much in either direction; -1B is OpenSSH's 1 GiB, or 64 GiB with AES
        double rekeyInterval @unit(s) = default(inf s); // or after this long
        int window @unit(B) = default(2MiB); // what the peer may send on a channel before it is read here
        int maxPacketSize @unit(B) = default(-1B); // the data in one packet; -1B is 32 KiB, or with streams what fits the MTU
        int inputBuffer @unit(B) = default(-1B); // what a channel takes from its writer before it is sent; -1B is all that the peer's window allows, as in OpenSSH
        bool setsNoDelay = default(true); // switch Nagle's rule off where OpenSSH does; false leaves it to the carrier's `nagle`
        bool isTunnel = default(false); // each write is an IP packet, as with `ssh -w`; a ~Tunnel sets it
        bool keepBoundaries = default(isTunnel); // each write of the layer above is one packet, even beyond the MTU
        bool weighted = default(false); // claim the share of as many connections as there are channels (section 8.2.4)
        double idleTimeout @unit(s) = default(0s); // a client disconnects this long after its last channel has closed
        displayStringTextFormat = default("{status}");
        @display("i=block/encap");

        @signal[handshakeTime](type=simtime_t);
        @signal[rekeyPause](type=simtime_t);
        @signal[disconnected](type=bool);
        @signal[channels](type=long);
        @signal[channelOpened](type=bool);
        @signal[controlBytesSent](type=long);
        @signal[dataBytesSent](type=long);
        @signal[windowDrop](type=bool);
        @signal[dataStream](type=long);
        @signal[transitTime](type=simtime_t);
        @signal[delayed](type=bool);
        @signal[delayedTransitTime](type=simtime_t);
        @statistic[handshakeTime](title="from the carrier's opening to authentication"; unit=s; record=count,mean,vector?; interpolationmode=none);
        @statistic[rekeyPause](title="how long re-keying stopped the channels"; unit=s; record=count,mean,vector?; interpolationmode=none);
        @statistic[disconnectedAt](title="when a session ended in order"; source=timeOf(disconnected); unit=s; record=last);
        @statistic[channels](title="channels"; record=max,last,vector?; interpolationmode=sample-hold);
        @statistic[channelsOpened](title="channels opened"; source=channelOpened; record=count);
        @statistic[controlBytesSent](title="packets sent without channel data"; unit=B; record=count,sum,vector?; interpolationmode=none);
        @statistic[dataBytesSent](title="packets sent with channel data"; unit=B; record=count,sum,max,vector?; interpolationmode=none);
        @statistic[windowDrops](title="a tunnel's packets dropped because they exceeded the rest of the peer's window"; source=windowDrop; record=count);
        @statistic[dataStream](title="the carrier's stream of each packet with channel data"; record=max,vector?; interpolationmode=none);
        @statistic[transitTime](title="from when the peer's carrier first sent a packet with channel data to its delivery"; unit=s; record=mean,vector?; interpolationmode=none);
        @statistic[delayed](title="share of those packets that were retransmitted, or waited for an earlier one"; record=mean);
        @statistic[delayedTransitTime](title="transit time of the delayed packets"; unit=s; record=median);
    gates:
        inout upper;
        inout lower;
}
