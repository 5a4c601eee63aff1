package tunnelsim.networks;

import tunnelsim.nodes.Link;

//
// ~HostToHost with a second link between the two hosts, which a multi-homed SCTP can fail over to. Tunnels and the
// default routes use the first link, and only that one has the losses and the outage.
//
network BackupLink extends HostToHost
{
    parameters:
        client.ipsec.peerAddress = default("server"); // both links
        server.ipsec.peerAddress = default("client");
    submodules:
        backup: Link {
            datarate = default(parent.datarate);
            delay = default(parent.delay);
            @display("p=420,130");
        }
    connections:
        client.pppg++ <--> backup.a;
        server.pppg++ <--> backup.b;
}
