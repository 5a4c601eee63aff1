package tunnelsim.net;

import inet.common.SimpleModule;

//
// A firewall's rule in a router: no ICMP error leaves it, whether its own or forwarded.
//
simple IcmpFilter extends SimpleModule
{
    parameters:
        @class(IcmpFilter);
        string ipv4Module = default("^.ipv4.ip");
        @display("i=block/filter");
}
