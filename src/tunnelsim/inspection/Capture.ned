package tunnelsim.inspection;

import inet.common.SimpleModule;

//
// Writes the IP packets of each of its host's interfaces, TUN devices included, to a pcap file for Wireshark.
// The files lie beside the run's scalar file, and add the host and the interface to its name.
//
// Headers and the handshake messages that travel in the clear have their real format. Ciphertext, keys and what
// applications write are filler of the right length. A packet is captured as its sending begins, or when it has arrived.
// The transport's checksum is 0 in a fragment, and in a packet that an ICMP error quotes.
//
simple Capture extends SimpleModule
{
    parameters:
        @class(Capture);
        string ipv4Module = default("^.ipv4.ip");
        @display("i=block/downarrow");
}
