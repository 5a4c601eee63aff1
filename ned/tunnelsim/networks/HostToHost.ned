package tunnelsim.networks;

//
// Applications on `client` and `server` talk through the innermost tunnel. By default a
// client's application starts when the tunnels are up and addresses the server inside them.
//
network HostToHost extends TunnelPath
{
    parameters:
        client.app[*].remoteAddress = default(this.depth > 0 ? "10." + string(this.depth) + ".1.1" : "server%ppp0");
        client.app[*].startAfter = default(this.tunnelsUp);
}
