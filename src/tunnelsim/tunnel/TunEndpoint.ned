package tunnelsim.tunnel;

import inet.common.SimpleModule;
import tunnelsim.contract.IPayload;

//
// One end of an IP tunnel, as socat makes it: each packet that is routed into a ~TunDevice
// becomes one message, and each message one packet. While the connection is not writable,
// packets wait in the INET queue `txQueue.qdisc` (see ~TunQueue), a drop-tail one by default.
// As on Linux, the TCP above feels no back-pressure from that queue and finds its limit by
// losing packets.
//
// Unless the tunnel is the kernel's, its program moves one packet each way in a turn.
// A packet keeps its ECN field. `ecnMode` decides whether the datagram around it has one too,
// and so whether a queue on the path can mark it.
//
// The endpoint serves one connection at a time, and drops all packets while it has none. It closes when its host shuts
// down, and a client connects when its host has started again.
//
// It carries one version of IP. With IPv6 it has the twins of `address` and `routes`, and its MTU stays at 1280 bytes
// or more, even if the layer below must then fragment.
//
simple TunEndpoint extends SimpleModule like IPayload
{
    parameters:
        @class(TunEndpoint);
        string role @enum("client", "server");
        string deviceModule; // the path of a TunDevice in this host
        string address; // the device's address and prefix, such as "10.1.1.2/24"
        int ipVersion = default(hostIpVersion()); // 4 or 6, of the packets that it carries
        string routes = default(""); // further prefixes to route into the tunnel, separated by spaces
        string sharedPrefix = default(""); // if the endpoints of several clients share the device: a prefix that holds all their subnets
        int mtu @unit(B) = default(1500B);
        bool followsPathMtu = default(true); // unless the layer runs over TCP, lower the MTU so that a packet fits one packet below; false leaves it to fragmentation
        string ecnMode @enum("auto", "off", "rfc6040", "linux") = default("auto"); // over datagrams: copy ECN outwards and marks inwards, by RFC 6040's normal mode or as Linux's IPsec does. "auto" is "linux" with IPsec and WireGuard, and otherwise "off"
        bool connectsAgain = default(false); // a client's: after its connection has ended or an attempt has failed
        double retryDelay @unit(s) = default(1s); // before it does so. The delay doubles from the fifth failed attempt on,
        double maxRetryDelay @unit(s) = default(300s); // up to this
        double probeInterval @unit(s) = default(inf s); // a client's: after each such time of silence it sends 16 bytes, which the server answers
        double silenceLimit @unit(s) = default(6 * probeInterval); // a client's: it gives up a connection, or an attempt, that has been silent this long
        bool acceptsReconnect = default(connectsAgain); // a server's: a later connection takes the place of the first, instead of being refused
        double shutdownDelay @unit(s) = default(0s); // from the start of its host's shutdown until it closes its connection
        string queueKind = default("droptail"); // or "red", "codel" or "fq_codel"
        int queueCapacity = default(500); // packets; the default of the queue's packetCapacity
        int headerSize @unit(B) = default(-1B); // before each packet; 0B is IFF_NO_PI. -1B is socat's 4B, or 0B with OpenVPN, WireGuard, QUIC, Framing and IPsec
        bool blockingRead = default(true); // as socat: while only a part of a TLS record has arrived, the device is not read
        double readInterval @unit(s) = default(0s); // the least time between two packets read from the device; a faster burst fills the queue, and the other direction waits too. A stand-in for a Cpu
        string startAfter = default(""); // a client connects when this module is ready; empty is the start of the run
        double startTime @unit(s) = default(0s); // counted from startAfter
        double duration @unit(s) = default(inf s); // close the tunnel when it has been up this long
        bool required = default(true); // the run fails if it never comes up; at a server, only if it had packets to send
        displayStringTextFormat = default("{status}");
        @display("i=block/tunnel");
        @signal[released](type=bool);
        @signal[ready](type=bool);
        @signal[failed](type=bool);
        @signal[backlog](type=long);
        @signal[mtu](type=long);
        @signal[queueLength](type=long);
        @signal[queueDrop](type=bool);
        @signal[markDrop](type=bool);
        @signal[packetDropped](type=inet::Packet);
        @statistic[upAt](title="when the tunnel last came up"; source=timeOf(ready); unit=s; record=last);
        @statistic[failedAt](title="when the tunnel's connection failed"; source=timeOf(failed); unit=s; record=last);
        @statistic[backlog](title="what each packet finds unsent in the connection's buffers"; unit=B; record=mean?,vector?; interpolationmode=none);
        @statistic[mtu](title="the device's MTU, if it follows the path's"; unit=B; record=last,vector?; interpolationmode=sample-hold);
        @statistic[queueLength](title="packets waiting in the device"; record=max,timeavg?,vector?; interpolationmode=sample-hold);
        @statistic[queueDrops](title="packets dropped by the queue"; source=queueDrop; record=count);
        @statistic[markDrops](title="packets without ECN that were dropped because the packet around them was marked"; source=markDrop; record=count);
    gates:
        inout lower;
}
