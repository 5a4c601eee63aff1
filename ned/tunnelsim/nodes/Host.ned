package tunnelsim.nodes;

import inet.node.inet.StandardHost;
import tunnelsim.cpu.Accelerator;
import tunnelsim.cpu.Cpu;
import tunnelsim.inspection.Capture;
import tunnelsim.inspection.PacketNamer;
import tunnelsim.security.ipsec.Ipsec;

//
// INET's ~StandardHost with ~TunnelTcp, a ~LinkInterface on each `pppg` gate, and
// ~TunnelSctp if `hasSctp` is set. Without a ~Cpu its work takes no time.
//
module Host extends StandardHost
{
    parameters:
        @class(CaptionedHost);
        bool capturePackets = default(false); // write a pcap file for each interface: see ~Capture
        bool hasCpu = default(false); // a profile in ini/cpu/ sets it
        bool hasAccelerator = default(false);
        bool usesIpsec = default(false); // `hasIpsec` would also turn on the IPsec of INET's network layer
        int ipVersion = default(4); // 4 or 6: what its applications and tunnelsim's tunnels on it carry
        hasIpv6 = default(checkedIpVersion("ipVersion") == 6);
        at.displayStringTextFormat = default(""); // it would cover the applications' captions
        tcp.typename = default("TunnelTcp");
        sctp.typename = default("TunnelSctp");
        udp.typename = default("TunnelUdp");
        ipv4.ip.typename = default("TunnelIpv4");
        ipv4.configurator.typename = default("RestoringConfigurator");
        ipv6.typename = default("TwinIpv6Layer");
        ppp[*].typename = default("LinkInterface");
    submodules:
        cpu: Cpu if hasCpu {
            @display("p=125,940");
        }
        accelerator: Accelerator if hasAccelerator {
            @display("p=125,1040");
        }
        ipsec: Ipsec if usesIpsec {
            @display("p=1050,376");
        }
        namer: PacketNamer {
            @display("p=125,400");
        }
        capture: Capture if capturePackets {
            @display("p=125,480");
        }
    connections allowunconnected:
        ipsec.ipOut --> nl.in++ if usesIpsec;
        ipsec.ipIn <-- nl.out++ if usesIpsec;
        ipsec.socketOut --> at.in++ if usesIpsec;
        ipsec.socketIn <-- at.out++ if usesIpsec;
}
