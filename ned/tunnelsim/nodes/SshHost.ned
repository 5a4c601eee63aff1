package tunnelsim.nodes;

import tunnelsim.stacks.SshEndpoint;

//
// A host with SCTP and an SSH client or server, which its applications reach over the loopback interface.
//
module SshHost extends Host
{
    parameters:
        hasSctp = default(true);
        lo[*].lo.mtu = default(16384B); // FreeBSD's
    submodules:
        ssh: SshEndpoint {
            @display("p=750,76");
        }
    connections:
        ssh.socketOut --> at.in++;
        ssh.socketIn <-- at.out++;
}
