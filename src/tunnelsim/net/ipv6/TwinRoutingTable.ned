package tunnelsim.net.ipv6;

import inet.common.SimpleModule;

//
// Gives each interface the twin of its IPv4 address, and answers with the routes of IPv4's table.
//
simple TwinRoutingTable extends SimpleModule
{
    parameters:
        @class(TwinRoutingTable);
        string interfaceTableModule;
        bool isRouter;
        // INET's class reads these.
        bool multicastForwarding = false;
        bool useAdminDist = false;
        xml routes = xml("<routingTable/>");
        @display("i=block/table");
}
