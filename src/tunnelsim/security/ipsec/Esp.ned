package tunnelsim.security.ipsec;

import tunnelsim.contract.ISecurity;

//
// ESP in tunnel mode as a layer of a ~Stack, over an ~IpCarrier: a route-based VPN, like Linux's xfrm interfaces.
// It is up when IKEv2 has made its keys, or with static keys from the start. ~Ipsec is the policy-based form, and a host
// has one or the other.
//
// With a ~Cpu, each tunnel is a kernel thread of its own and makes no system calls. That thread also does its IKE.
//
// <b>Standards and deviations.</b> As ~IpsecBase. The device's MTU leaves room for ESP on the path, as far
// as ~TunnelIpv4 knows it. A packet counts for its socket until it leaves the host, so TCP does not fill the host's queue.
// A client with a new address tests the path and then announces it by MOBIKE (RFC 4555). Its server turns to that address
// at the test already, a round trip before strongSwan does.
//
simple Esp extends IpsecBase like ISecurity
{
    parameters:
        @class(IpsecTunnel);
        @ipProtocol(esp);
        keying = default("ikev2");
        @signal[dataBytesSent](type=long);
        @statistic[dataBytesSent](title="protected packets sent, without their IP header"; unit=B; record=count,sum,vector?; interpolationmode=none);
    gates:
        inout upper;
        inout lower;
}
