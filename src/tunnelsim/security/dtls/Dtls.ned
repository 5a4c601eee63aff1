package tunnelsim.security.dtls;

import tunnelsim.contract.ISecurity;
import tunnelsim.security.tls.TlsBase;

//
// DTLS over a ~UdpCarrier or an ~SctpCarrier. It runs over a ~DccpCarrier as it does over UDP.
// Each write is one record. Over UDP that is one datagram, which may be
// lost or reordered, and a server holds many sessions on one port. Nothing is encrypted, but every message has its real
// length and its real place in the exchange.
//
// <b>Standards.</b> The suite decides between DTLS 1.2 (RFC 6347) and, over UDP, DTLS 1.3 (RFC 9147). Both have tickets,
// heartbeats (RFC 6520), and connection IDs (RFC 9146) with the basic return routability check (RFC 9853). Path MTU
// discovery and `mobility`, an older design with the same aim, follow Seggelmann, "SCTP: Strategies to Secure End-To-End
// Communication", sections 7.3 and 7.4.
//
// The hellos of version 1.3 have only the extensions that they need, and a record holds as many messages as fit. A
// protected record ends its datagram, and so has no length. An end sends ten records at a time. Its peer acknowledges
// every tenth and a gap at once, and a flight that stays incomplete after a quarter of `initialTimeout`. A client that misses
// the ServerHello says so with an empty ACK.
//
// wolfSSL makes other choices that the RFC allows. Its records always have their length, and so 2 bytes more, and each
// message has a datagram of its own. It waits that quarter for a gap too. Its client sends no data until its Finished is
// acknowledged, which takes a round trip more, and it has no return routability check.
//
// With `actsAsSocat` it has socat's habits over UDP. It asks for no cookie. In version 1.2, the only one that socat has, it
// cuts its handshake into datagrams of 256 bytes, and a router's "fragmentation needed" ends the session unless
// `pathMtuDiscovery` or `mobility` is on.
//
// Over SCTP it follows RFC 6083 and the dissertation's chapter 6. A record keeps its stream, order and reliability.
// There are no cookies, timers, replay check, session limit or receive buffer, so their parameters have no effect,
// and data pauses during a handshake. As in section 6.2.4, and
// unlike the RFC's 4.8, a handshake's first Finished travels under the old key of AUTH.
//
// <b>Deviations.</b> Those of ~Tls, except that it renegotiates or updates its keys, over UDP while data goes on. A cookie
// never expires, and the first fragment of a hello is enough to get one. Without cookies, a server does not limit
// what it sends to an unproven address. A connection ID never changes.
// While a new address is checked, data still goes to the old one, and the check's timer of 1 s doubles up to 8 s.
//
// A search for the MTU begins with an unpadded request, so that an outage is not taken for a small MTU.
// With a CBC suite a probe is up to a block short of its size. No address is verified during a handshake, so a move
// in the middle of one ends the session.
//
// Each flight starts with `initialTimeout`, as in OpenSSL, where the RFCs would go on from the last timer. The
// requests that verify addresses do not count as the one in flight. A move abandons that one, and an end whose address
// is being verified repeats it at once. A record that was sent before the last verification tells of no move.
//
simple Dtls extends TlsBase like ISecurity
{
    parameters:
        @class(Dtls);
        @wantsAuthentication;
        suite = default("TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256");
        bool actsAsSocat = default(false); // a ~Tunnel sets it
        int mtu @unit(B) = default(-1B); // the longest IP packet to build; -1B is the MTU of the outgoing interface
        double initialTimeout @unit(s) = default(1s); // of a flight or heartbeat. It doubles,
        double maxTimeout @unit(s) = default(60s); // up to this,
        int maxRetransmissions = default(12); // and the timeout after the last ends the session
        int replayWindow = default(64); // records
        double renegotiationInterval @unit(s) = default(inf s); // counted from the last handshake. In version 1.3 both ends update their keys instead
        int acceptedEpochs = default(1); // 2 still accepts the previous epoch after a renegotiation, as version 1.3 always does, but never epoch 0. Over SCTP that spares draining, and both ends need the same
        int receiveBuffer @unit(B) = default(208KiB); // what a reader that pauses keeps; a full record takes 2304B
        bool reconnect = default(false); // a client whose session fails starts another; what is written meanwhile is lost

        bool cookies = default(!actsAsSocat); // a server keeps no state for a hello until its source has echoed a cookie
        int maxSessions = default(1024); // of a server. A newcomer displaces the oldest unfinished handshake, or is ignored

        string heartbeat @enum("allowed", "forbidden", "off") = default("allowed"); // whether the peer may send requests; "off" is an end without the extension
        double heartbeatInterval @unit(s) = default(inf s); // send one after this much silence in either direction
        int heartbeatOverstatement @unit(B) = default(0B); // a faulty end, whose requests state so much more payload than they have
        bool pathMtuDiscovery = default(false); // after the first handshake, after a move or an ICMP "too big", and periodically
        double discoveryInterval @unit(s) = default(600s);
        int probeAttempts = default(1); // of each size; with 1, a lost probe makes the result too low until the next search
        bool mobility = default(false); // if both ends want it, a session of version 1.2 follows its peer to a new address
        bool connectionIds = default(false); // the standard's way to do so, in either version
        int connectionIdSize @unit(B) = default(4B); // of the one that this end asks for. It limits maxSessions
        bool returnRoutabilityCheck = default(true); // if both ends want it. Otherwise a session follows any newer record at once

        // Version 1.3 only.
        bool rawPublicKeys = default(false); // bare keys in place of certificates (RFC 7250), at both ends
        int sequenceNumberSize @unit(B) = default(2B); // in the short header. With 1B a session does not outlive the loss of 128 records in a row

        // Over SCTP only.
        bool drain = default(true); // wait for sender-dry around a change of keys and before close-notify, and hold data that overtakes a Finished; false loses messages
        bool sackImmediately = default(true); // ask for an undelayed SACK of each handshake message
        bool recordMac = default(true); // false leaves the integrity of a CBC suite's records to AUTH
        bool abbreviateRenegotiation = default(false); // a client resumes its session for new keys
        double renegotiationPeriod @unit(s) = default(inf s); // counted from one start to the next; one that is overdue follows the last at once

        @signal[handshakeMessage](type=long);
        @signal[rekeyPause](type=simtime_t);
        @signal[keysUpdated](type=bool);
        @signal[afterClose](type=bool);
        @signal[flightRepeated](type=bool);
        @signal[heartbeatBytesSent](type=long);
        @signal[peerDead](type=simtime_t);
        @signal[pathMtu](type=long);
        @signal[probes](type=long);
        @signal[discoveryTime](type=simtime_t);
        @signal[verifyTime](type=simtime_t);
        @signal[sessions](type=long);
        @signal[sessionFailed](type=bool);
        @signal[cookieSent](type=bool);
        @signal[replayed](type=bool);
        @signal[badMac](type=bool);
        @signal[wrongEpoch](type=bool);
        @signal[unknownRecord](type=bool);
        @signal[refusedHello](type=bool);
        @signal[overlongHeartbeat](type=bool);
        @signal[unwantedHeartbeat](type=bool);
        @signal[icmpError](type=bool);
        @signal[overflow](type=bool);
        @statistic[handshakeMessage](title="the type of each handshake message sent; 256 is ChangeCipherSpec"; record=vector?; interpolationmode=none);
        @statistic[lastHandshakeMessageAt](title="when the last handshake message was sent"; source=timeOf(handshakeMessage); unit=s; record=last);
        @statistic[rekeyPause](title="over SCTP, how long each renegotiation stopped this end's data"; unit=s; record=count,mean,vector?; interpolationmode=none);
        @statistic[keyUpdates](title="in version 1.3, changes of the keys that this end sends with"; source=keysUpdated; record=count);
        @statistic[recordsAfterClose](title="data dropped because close-notify had overtaken it"; source=afterClose; record=count);
        @statistic[repeatedFlights](title="flights sent again"; source=flightRepeated; record=count);
        @statistic[heartbeatBytesSent](title="heartbeat records sent"; unit=B; record=count,sum,vector?; interpolationmode=none);
        @statistic[lastHeartbeatAt](title="when the last heartbeat was sent"; source=timeOf(heartbeatBytesSent); unit=s; record=last);
        @statistic[detectionTime](title="from a dead peer's last record to the end of its session"; source=peerDead; unit=s; record=count,mean);
        @statistic[pathMtu](title="the result of each search"; unit=B; record=count,last,vector?; interpolationmode=sample-hold);
        @statistic[probes](title="padded heartbeats of each search"; record=last,sum);
        @statistic[discoveryTime](title="from a search's first probe to its result"; unit=s; record=last,vector?; interpolationmode=none);
        @statistic[verifyTime](title="from a record with a new source to the use of that address"; unit=s; record=count,mean,first,last,vector?; interpolationmode=none);
        @statistic[sessions](title="a server's sessions, unfinished ones included"; record=max,last,vector?; interpolationmode=sample-hold);
        @statistic[failedSessions](title="sessions and handshakes that timed out or were ended by an alert"; source=sessionFailed; record=count);
        @statistic[cookiesSent](title="requests to echo a cookie"; source=cookieSent; record=count);
        @statistic[replays](title="records dropped by the replay window"; source=replayed; record=count);
        @statistic[badMacs](title="records dropped for their MAC"; source=badMac; record=count);
        @statistic[wrongEpochs](title="records dropped for their epoch"; source=wrongEpoch; record=count);
        @statistic[unknownRecords](title="records dropped because no session has their identifier or source"; source=unknownRecord; record=count);
        @statistic[refusedHellos](title="hellos dropped by a full session table"; source=refusedHello; record=count);
        @statistic[overlongHeartbeats](title="heartbeats dropped because their stated payload exceeds the record"; source=overlongHeartbeat; record=count);
        @statistic[unwantedHeartbeats](title="heartbeats dropped because they were not allowed"; source=unwantedHeartbeat; record=count);
        @statistic[icmpErrors](title="ICMP errors about a session"; source=icmpError; record=count);
        @statistic[overflows](title="messages dropped by a full receive buffer"; source=overflow; record=count);
}
