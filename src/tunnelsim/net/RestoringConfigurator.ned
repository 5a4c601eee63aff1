package tunnelsim.net;

import inet.networklayer.configurator.contract.IIpv4NodeConfigurator;
import inet.networklayer.configurator.ipv4.Ipv4NodeConfigurator;

//
// INET's configurator of one node, which also gives the node its routes back when it starts after a crash.
//
simple RestoringConfigurator extends Ipv4NodeConfigurator like IIpv4NodeConfigurator
{
    parameters:
        @class(RestoringConfigurator);
}
