package tunnelsim.net.ipv6;

import inet.common.SimpleModule;

//
// INET's ICMPv6, whose "packet too big" here names the MTU, and whose errors fit every link.
//
simple TunnelIcmpv6 extends SimpleModule
{
    parameters:
        @class(TunnelIcmpv6);
        string interfaceTableModule;
        string checksumMode @enum("declared", "computed") = default("declared");
        @display("i=block/control");
    gates:
        input transportIn;
        output transportOut;
        input ipv6In;
        output ipv6Out;
}
