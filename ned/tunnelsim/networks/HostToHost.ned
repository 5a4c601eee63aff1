package tunnelsim.networks;

//
// Applications on `client` and `server` talk through the innermost tunnel. By default an
// application starts when the tunnels are up and addresses the other end inside them.
//
network HostToHost extends TunnelPath
{
    parameters:
        client.app[*].remoteAddress = default(this.depth > 0 ? "10." + string(this.depth) + ".1.1" : "server%ppp0");
        client.app[*].startAfter = default(this.tunnelsUp);
        server.app[*].remoteAddress = default(this.depth > 0 ? "10." + string(this.depth) + ".1.2" : "client%ppp0");
        server.app[*].startAfter = default(this.bothEndsUp);
}
