package tunnelsim.security.dtls;

import inet.applications.contract.IApp;
import inet.common.SimpleModule;

//
// An attacker inside the simulation, after Seggelmann, sections 7.4.3 and 7.4.4. It reads what DTLS clients send through
// one router, can change or stop none of it, has no keys, and sends packets with forged sources from its own host.
//
//  - forged_source: a copy of a fresh record, from the victim's address. Its host must be closer to the server than the
//    router is, so that the copy arrives first.
//  - replay: a protected record that is at least a second old, from the victim's address.
//  - guessed_id: a record with a random connection identifier and no valid MAC, from the victim's address.
//  - forged_icmp: "port unreachable" about the session, to each end in turn.
//  - hello_flood: a new ClientHello from each of the victim's ports in turn.
//
simple DtlsAdversary extends SimpleModule like IApp
{
    parameters:
        @class(DtlsAdversary);
        string ipv4Module; // of the router where it listens
        string victimAddress; // an IPv4 address or a module path
        int serverPort = default(5201);
        string attack @enum("none", "forged_source", "replay", "guessed_id", "forged_icmp", "hello_flood") = default("none");
        double rate = default(100); // packets a second; forged_source has at most as many as it sees
        double copiedShare = default(0.5); // of the fresh records. With 1 the server never sees the real source, as with an attacker on the path
        string startAfter = default(""); // start when this module is ready; empty is the start of the run
        double startTime @unit(s) = default(0s); // counted from startAfter
        double duration @unit(s) = default(60s);
        @display("i=block/star");
        @signal[released](type=bool);
        @signal[forged](type=long);
        @statistic[forgedBytes](title="IP packets sent"; source=forged; unit=B; record=count,sum);
    gates:
        input socketIn;
        output socketOut;
}
