package tunnelsim.security.ipsec;

import inet.common.SimpleModule;

//
// What ~Esp, ~Ah and ~Ipsec share: the protection of packets, and IKEv2 with the timers and the lengths of strongSwan 5.9.
// The parameters from `ikeGroup` on have no effect with static keys, which are never renewed, have no replay check
// (RFC 4303, section 3.3.3) and pass no NAT.
//
// <b>Standards.</b> ESP (RFC 4303) with CBC (RFC 3602), CTR (RFC 3686), GCM (RFC 4106) or ChaCha20-Poly1305
// (RFC 7634), and AH (RFC 4302), with truncated HMACs (RFC 2403, 2404, 4868). IKEv2 (RFC 7296) with fragments
// (RFC 7383), signatures (RFC 7427) and ESP in UDP (RFC 3948).
//
// <b>Deviations.</b> There is no traffic padding, and no AH around ESP. An end offers one proposal, and the IKE SA always has
// AES-128-CBC with HMAC-SHA-256. The IKE SA is never re-keyed, and child SAs are re-keyed by time alone and without a new
// key exchange. If both ends re-key at once, the initiator of the IKE SA wins and not the higher nonce. A responder
// demands no cookies. With a ~Cpu, IKE costs only its public-key operations,
// and has one thread where strongSwan has 16.
//
simple IpsecBase extends SimpleModule
{
    parameters:
        string cipher = default("aes-128-gcm"); // of ESP: OpenSSL's name, or "none"
        string mac = default("hmac-sha256"); // unless the cipher has its own; "none" for ESP without integrity
        bool copyDontFragment = default(true); // false lets a tunnel's packets be fragmented if they do not fit
        string keying @enum("ikev2", "static");

        string ikeGroup = default("x25519"); // or x448, ecp256, ecp384, ecp521, and modp1024 to modp8192
        string ikeKey = default("psk"); // a pre-shared key, or the key of both ends' certificates and of their issuer, such as "RSA-2048" or "P-256"
        int ikeCertificateSize @unit(B) = default(-1B); // -1B is that of a minimal certificate
        double ikeTimeout @unit(s) = default(4s); // until a request is first sent again; each further wait is 1.8 times as long
        int ikeRetransmissions = default(5); // the IKE SA is given up when the last has had no answer
        double childRekeyTime @unit(s) = default(3600s); // each end takes a random part of the margin to childLifeTime off this; inf is never
        double childLifeTime @unit(s) = default(1.1 * childRekeyTime); // a child SA then passes no more packets
        double dpdDelay @unit(s) = default(inf s); // after this much silence, ask whether the peer is alive
        int antiReplayWindow = default(32); // packets; one that so many have overtaken is dropped; 0 checks nothing
        double natKeepAlive @unit(s) = default(20s); // an end behind a NAT sends a byte when it has sent nothing for this long
        bool forcesUdp = default(false); // put ESP into UDP even without a NAT

        displayStringTextFormat = default("{status}");
        @display("i=block/encap");
        @signal[handshakeTime](type=simtime_t);
        @signal[handshakeBytesSent](type=long);
        @signal[upkeepBytesSent](type=long);
        @signal[keepAliveBytesSent](type=long);
        @signal[requestRetried](type=bool);
        @signal[sessionFailed](type=bool);
        @signal[rekeyed](type=bool);
        @signal[moved](type=bool);
        @signal[replayDrop](type=bool);
        @signal[keylessDrop](type=bool);
        @statistic[handshakeTime](title="from the first message of an IKE SA until this end may send"; unit=s; record=count,mean,vector?; interpolationmode=none);
        @statistic[handshakeBytesSent](title="datagrams of IKE_SA_INIT and IKE_AUTH sent"; unit=B; record=count,sum,vector?; interpolationmode=none);
        @statistic[upkeepBytesSent](title="datagrams of the later exchanges sent"; unit=B; record=count,sum,vector?; interpolationmode=none);
        @statistic[keepAliveBytesSent](title="NAT keep-alives sent"; unit=B; record=count,sum,vector?; interpolationmode=none);
        @statistic[retriedRequests](title="requests sent again"; source=requestRetried; record=count);
        @statistic[failedSessions](title="IKE SAs that were given up"; source=sessionFailed; record=count);
        @statistic[rekeys](title="pairs of child SAs that replaced others"; source=rekeyed; record=count);
        @statistic[moves](title="new addresses that the client has announced"; source=moved; record=count);
        @statistic[replayDrops](title="packets dropped by the replay window"; source=replayDrop; record=count);
        @statistic[keylessDrops](title="packets dropped, on their way out or in, because there was no SA for them"; source=keylessDrop; record=count);
}
