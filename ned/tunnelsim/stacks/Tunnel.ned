package tunnelsim.stacks;

//
// One end of one layer of a nested tunnel: a TUN device over the security and the carrier that the layer's word names.
// Each protocol registers its word, with its carriers and its suites, in its own folder.
// Layer j has the addresses 10.j.1.1 at the server and 10.j.1.2 at the client, and a further client's are in
// 10.j.2.0/24 and so on. The function tunnelAddress() gives them.
//
// A tunnel whose connection has ended does what its program does. With `reconnect` at both ends any tunnel connects
// again, and its client also notices a server that has fallen silent.
//
module Tunnel extends Stack
{
    parameters:
        int layer; // 1 is the outermost
        string role @enum("client", "server");
        string layers = default(defaultLayer()); // of the whole stack, as ~TunnelHost has them
        int clientIndex = default(0); // among the server's clients
        string suite = default(layerSuite(layers, layer)); // for a security layer with a `suite`; others have `security.cipher` and `security.mac`
        int mtu @unit(B) = default(1500B); // of the TUN device
        int queueCapacity = default(500); // of the TUN device, in packets
        string queueKind = default("droptail"); // or "red", "codel" or "fq_codel"
        bool reconnect = default(false);
        bool sharesProcess = default(layerSharesProcess(layers, layer)); // on a server with a CPU, the tunnels of this layer have one thread for all clients
        bool nagle = default(true); // of the connection that carries this layer, unless its program switches the rule off itself
        @inHostCaption;
        @display("i=block/tunnel");

        payload.typename = "TunEndpoint";
        payload.role = this.role;
        payload.address = default(tunnelAddress(this.layer, this.clientIndex, this.role) + (this.clientIndex < 254 ? "/24" : "/30"));
        payload.mtu = default(this.mtu);
        payload.queueCapacity = default(this.queueCapacity);
        payload.queueKind = default(this.queueKind);
        payload.connectsAgain = default(this.reconnect || layerConnectsAgain(this.layers, this.layer));
        payload.probeInterval = default(this.reconnect ? 10s : inf s);
        payload.silenceLimit = default(layerHasConnection(this.layers, this.layer) ? 6 * this.payload.probeInterval : inf s);
        payload.shutdownDelay = default((16 - this.layer) * 1ms); // a layer's last word needs those around it
        security.typename = default(layerSecurity(this.layers, this.layer));
        carrier.typename = default(layerCarrier(this.layers, this.layer));
        security.suite = default(this.suite);
        security.keepBoundaries = default(true); // a layer that could join or cut writes leaves each IP packet whole
        security.isTunnel = default(true); // for a layer that also carries other things, and treats IP packets differently
        carrier.keepAlive = default(layerKeepsAlive(this.layers, this.layer));
        security.actsAsSocat = default(true);
        security.readsAhead = default(false); // socat moves one record, and then looks at its device
        carrier.pollBeforeWrite = default(true); // as socat does
        carrier.readSize = default(16KiB); // a record
        carrier.nagle = default(this.nagle);
}
