package tunnelsim.tunnel;

import inet.common.SimpleModule;

//
// Forwards connections through the ~Ssh below it, as `ssh -N -L ... -R ...` and `sshd` do. A
// connection ends here, its data takes a channel, and the other end makes a new connection to
// the destination. A leg is read only while the next one takes data. A client is ready once it
// is authenticated and its remote forwards are granted. With `reconnect` it opens a new session
// whenever one has ended, as autossh does. The forwarded connections end with their session.
//
// Each forward is {key: value, ...} with:
//  - port: where connections come in, on any address
//  - toPort, to: the destination. `to` is "127.0.0.1" by default; for SCTP it may list several addresses.
//  - protocol: "tcp" (the default), "sctp", "udp" or "dccp"
//  - count: this many forwards, with consecutive ports at both ends
//  - priority, weight: for the carrier's stream scheduler; 0 and 1 by default
//  - maxRetransmissions: over SCTP with streams, after which a message is given up; -1 is never. The default is 0
//    for UDP and DCCP without a lifetime, and otherwise -1.
//  - lifetime: over SCTP with streams, a message is given up this long after the session has written it
//
// <b>Standards.</b> TCP forwarding (RFC 4254, section 7). SCTP, UDP and DCCP forwarding follow Seggelmann,
// sections 8.1 and 8.3: an SCTP message keeps its stream, order flag and protocol identifier, and UDP has a
// channel for each source address and port. DCCP's messages travel as UDP's do, and its channel ends with its connection.
//
simple PortForwarder extends SimpleModule
{
    parameters:
        @class(PortForwarder);
        string role @enum("client", "server");
        int ipVersion = default(hostIpVersion()); // 4 or 6, towards the destinations of the forwards that this end asks for
        object localForwards = default([]); // a client's: it listens, and the server connects
        object remoteForwards = default([]); // a client's: the server listens, and it connects
        double udpIdleTimeout @unit(s) = default(60s); // a UDP channel closes after this long without a datagram
        int maxUdpChannels = default(1024); // datagrams from further sources are dropped
        bool reconnect = default(false);
        bool connectsAgain = default(reconnect); // a client's: after its connection has ended or an attempt has failed
        double retryDelay @unit(s) = default(1s); // before it does so. The delay doubles from the fifth failed attempt on,
        double maxRetryDelay @unit(s) = default(300s); // up to this
        string startAfter = default(""); // a client connects when this module is ready; empty is the start of the run
        double startTime @unit(s) = default(0s); // counted from startAfter
        bool required = default(true); // a client's: the run fails if it never comes up
        displayStringTextFormat = default("connections: {connections}");
        @display("i=block/fork");

        @signal[released](type=bool);
        @signal[ready](type=bool);
        @signal[failed](type=bool);
        @signal[refused](type=bool);
        @statistic[readyAt](title="when the forwards were ready"; source=timeOf(ready); unit=s; record=last);
        @statistic[failedAt](title="when the session failed"; source=timeOf(failed); unit=s; record=last);
        @statistic[refused](title="connections and datagrams that got no channel"; record=count);
    gates:
        inout lower;
        inout tcp;
        inout sctp;
        inout udp;
        inout dccp;
}
