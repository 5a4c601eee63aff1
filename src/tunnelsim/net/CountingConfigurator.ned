package tunnelsim.net;

import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;

//
// INET's configurator for networks of many links. Where an <interface> element has a whole netmask and an address with
// "x", it numbers the subnets in order. INET's own searches for each one, in a time that grows with the cube of their
// number. No other element may give an address out of such a range.
//
simple CountingConfigurator extends Ipv4NetworkConfigurator
{
    parameters:
        @class(CountingConfigurator);
}
