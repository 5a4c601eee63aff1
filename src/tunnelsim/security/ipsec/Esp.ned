package tunnelsim.security.ipsec;

import inet.common.SimpleModule;
import tunnelsim.contract.ISecurity;

//
// ESP in tunnel mode as a layer of a ~Stack, over an ~IpCarrier: a route-based VPN, like Linux's xfrm interfaces.
// It has static keys, so it is up from the start. ~Ipsec is the policy-based form, and a host has one or the other.
//
// With a ~Cpu, each tunnel is a kernel thread of its own and makes no system calls.
//
// <b>Standards and deviations.</b> As ~Ipsec, except that the device's MTU leaves room for ESP on the path, as far
// as ~TunnelIpv4 knows it. A packet counts for its socket until it leaves the host, so TCP does not fill the host's queue.
//
simple Esp extends SimpleModule like ISecurity
{
    parameters:
        @class(IpsecTunnel);
        @ipProtocol(esp);
        string cipher = default("aes-128-gcm"); // OpenSSL's name, or "none"
        string mac = default("hmac-sha256"); // unless the cipher has its own; or "none"
        bool copyDontFragment = default(true); // false lets routers fragment whatever does not fit
        displayStringTextFormat = default("{status}");
        @display("i=block/encap");
        @signal[dataBytesSent](type=long);
        @statistic[dataBytesSent](title="protected packets sent, without their IP header"; unit=B; record=count,sum,vector?; interpolationmode=none);
    gates:
        inout upper;
        inout lower;
}
