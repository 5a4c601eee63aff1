package tunnelsim.stacks;

import inet.applications.contract.IApp;
import inet.common.MessageDispatcher;
import tunnelsim.carrier.dccp.DccpCarrier;
import tunnelsim.carrier.sctp.SctpCarrier;
import tunnelsim.carrier.tcp.TcpCarrier;
import tunnelsim.carrier.udp.UdpCarrier;
import tunnelsim.contract.ICarrier;
import tunnelsim.security.ssh.Ssh;
import tunnelsim.tunnel.PortForwarder;

//
// An SSH client or server that forwards ports. `carrier` carries the session; `tcpLeg`, `sctpLeg`,
// `udpLeg` and `dccpLeg` carry the forwarded connections between this host and the applications.
//
module SshEndpoint like IApp
{
    parameters:
        @class(CaptionedStack);
        string interfaceTableModule;
        string role @enum("client", "server");
        string remoteAddress = default(""); // where a client connects to
        int port = default(22);
        string startAfter = default(""); // a client connects when this module is ready
        @inHostCaption;
        @display("i=block/tunnel;bgb=750,480");
        carrier.keepAlive = default(true); // OpenSSH's TCPKeepAlive
        *.interfaceTableModule = default(absPath(this.interfaceTableModule));
    gates:
        input socketIn;
        output socketOut;
    submodules:
        payload: PortForwarder {
            role = parent.role;
            startAfter = default(parent.startAfter);
            @display("p=310,70");
        }
        security: Ssh {
            idleTimeout = default(inf s);
            @display("p=110,180");
        }
        carrier: <default("TcpCarrier")> like ICarrier {
            remoteAddress = default(parent.remoteAddress);
            port = default(parent.port);
            @display("p=110,290");
        }
        tcpLeg: TcpCarrier {
            nagle = default(false); // as OpenSSH sets it
            displayStringTextFormat = "";
            @display("p=250,290");
        }
        sctpLeg: SctpCarrier {
            nagle = default(false);
            displayStringTextFormat = "";
            @display("p=380,290");
        }
        udpLeg: UdpCarrier {
            displayStringTextFormat = "";
            @display("p=510,290");
        }
        dccpLeg: DccpCarrier {
            displayStringTextFormat = "";
            @display("p=640,290");
        }
        sockets: MessageDispatcher {
            @display("p=375,400;b=630,5");
        }
    connections:
        payload.lower <--> security.upper;
        security.lower <--> carrier.upper;
        payload.tcp <--> tcpLeg.upper;
        payload.sctp <--> sctpLeg.upper;
        payload.udp <--> udpLeg.upper;
        payload.dccp <--> dccpLeg.upper;
        carrier.socketOut --> sockets.in++;
        carrier.socketIn <-- sockets.out++;
        tcpLeg.socketOut --> sockets.in++;
        tcpLeg.socketIn <-- sockets.out++;
        sctpLeg.socketOut --> sockets.in++;
        sctpLeg.socketIn <-- sockets.out++;
        udpLeg.socketOut --> sockets.in++;
        udpLeg.socketIn <-- sockets.out++;
        dccpLeg.socketOut --> sockets.in++;
        dccpLeg.socketIn <-- sockets.out++;
        sockets.out++ --> { @display("m=s"); } --> socketOut;
        sockets.in++ <-- { @display("m=s"); } <-- socketIn;
}
