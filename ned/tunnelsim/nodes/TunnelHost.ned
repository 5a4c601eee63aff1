package tunnelsim.nodes;

import tunnelsim.stacks.BulkClient;
import tunnelsim.stacks.BulkServer;
import tunnelsim.stacks.Tunnel;

//
// A host at one end of k nested tunnels. `tunnel[0]` is layer 1, the outermost. Each further
// layer connects, once the one before it is up, to the server's address inside that one.
// Nothing else joins them: IP routes the inner connection into the outer device.
//
// `layers` names them, outermost first: tls, vttls, dtls, ssh, openvpn, wireguard, quic, esp, ah, plain or a word that a
// library of your own registers. Each can name its carrier, as in "ssh/sctp dtls tls". If k is not their number, the list is cut or
// repeats. The default is MultiTLS (Moura et al., "MultiTLS: using multiple and diverse ciphers for stronger secure
// channels", sections 3.3 and 3.6): TUN devices over TLS over TCP, with that paper's addresses and its four suites.
//
// A server has k tunnels for each of its clients, and those of a layer share one device and, except over DCCP, one port.
// Each client has a subnet of its own in each layer, in which the server has the first address.
//
module TunnelHost extends Host
{
    parameters:
        string layers = default("tls");
        int k = default(layerCount(layers)); // the number of tunnels
        string role @enum("client", "server");
        string peerAddress = default(""); // the other end, outside the tunnels; a server can do without
        int outerIpVersion = default(ipVersion); // 4 or 6, around layer 1; `ipVersion` is that inside the tunnels
        int numClients = default(1); // of a server
        int clientIndex = default(0); // of a client, among those of its server
        int firstPort = default(11444); // of layer 1; each further layer takes the next, unless its protocol has a well-known one
        string routes = default(""); // prefixes behind the other end, to route into the innermost tunnel; with several clients, one for each

        // Before layer 1, MultiTLS's client sends its certificate to the server's port 4040,
        // and the server then sends its own to the client's (Moura et al., section 3.7).
        bool exchangeCertificates = default(false);
        int certificateMessageSize @unit(B) = default(600B); // a P-256 certificate in PEM, and the client's settings

        numTunInterfaces = checkedDepth(layers);
        int checkedClients = checkedCount("numClients", 1, role == "server" ? 10000 : 1);
        hasIpv6 = default(max(checkedIpVersion("ipVersion"), checkedIpVersion("outerIpVersion")) == 6);
        hasSctp = default(layersUse(layers, "sctp"));
        int checkedClientIndex = checkedCount("clientIndex", 0, role == "client" ? 9999 : 0);
        bool checkedExchange = checkedSwitch("exchangeCertificates", peerAddress != "" && numClients == 1,
            "needs a peerAddress at both ends, and a server with one client");
        @display("bgb=1590,1125");
        tun[*].typename = "TunDevice";
        certificate*.carrier.ipVersion = default(this.outerIpVersion);
        ipsec.peerAddress = default(this.peerAddress);
        ipsec.routes = default(this.k == 0 ? this.routes : "");
    submodules:
        tunnel[numTunInterfaces * checkedClients]: Tunnel {
            layer = index % parent.k + 1;
            layers = parent.layers;
            role = parent.role;
            clientIndex = role == "server" ? int(index / parent.k) : parent.checkedClientIndex;
            remoteAddress = default(layer == 1 ? (parent.numClients == 1 ? parent.peerAddress : "") :
                tunnelAddress(layer - 1, clientIndex, role == "client" ? "server" : "client"));
            port = default(clientIndex > 0 && !layerSharesPort(layers, layer) ? parent.firstPort + clientIndex * parent.k + layer - 1 :
                           layerPort(layers, layer, parent.firstPort + layer - 1));
            carrier.ipVersion = default(index % parent.k == 0 ? parent.outerIpVersion : parent.ipVersion);
            payload.deviceModule = "^.^.tun[" + string(index % parent.k) + "]";
            payload.sharedPrefix = parent.numClients > 1 ? "10." + string(index % parent.k + 1) + ".0.0/16" : "";
            payload.routes = default(index % parent.k < parent.k - 1 || parent.routes == "" ? "" :
                                     parent.numClients == 1 ? parent.routes : choose(int(index / parent.k), parent.routes));
            payload.startAfter = default(index % parent.k > 0 ? "^.^.tunnel[" + string(index - 1) + "]" :
                                         parent.exchangeCertificates ? "^.^.certificateIn" : "");
            @display("p=1420,76,column,200");
        }
        certificateOut: BulkClient if exchangeCertificates && k > 0 {
            remoteAddress = parent.peerAddress;
            port = 4040;
            startAfter = parent.role == "server" ? "^.^.certificateIn" : "";
            payload.size = parent.certificateMessageSize;
            payload.isTraffic = false;
            @display("p=125,640");
        }
        certificateIn: BulkServer if exchangeCertificates && k > 0 {
            port = 4040;
            @display("p=125,740");
        }
    connections:
        for i=0..sizeof(tunnel)-1 {
            tunnel[i].socketOut --> at.in++;
            tunnel[i].socketIn <-- at.out++;
        }
        if exchangeCertificates && k > 0 {
            certificateOut.socketOut --> at.in++;
            certificateOut.socketIn <-- at.out++;
            certificateIn.socketOut --> at.in++;
            certificateIn.socketIn <-- at.out++;
        }
}
