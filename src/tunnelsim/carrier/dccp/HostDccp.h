#pragma once

#include "tunnelsim/carrier/dccp/rules/DccpPacket.h"
#include "tunnelsim/common/Chunks.h"
#include "tunnelsim/common/IpTwins.h"
#include "tunnelsim/common/SendAccount.h"

#include <inet/common/Protocol.h>
#include <inet/common/packet/Packet.h>

#include <map>

namespace tunnelsim {

/// The two ends of a connection, as one of them sees them.
struct DccpAddresses {
    /// A client leaves it to IP.
    L3Address local;
    int localPort = 0;
    L3Address peer;
    int peerPort = 0;
};

/// The ports of one host, which all its carriers share. INET has no DCCP, so the first carrier that needs a version of
/// IP opens a raw socket, and hands all that arrives there to this.
class HostDccp {
  public:
    using Receiver = std::function<void(const protocol::dccp::Header&, const ChunkPtr& data)>;
    /// Returns whether it has taken the Request.
    using Listener = std::function<bool(const DccpAddresses&, const protocol::dccp::Header& request)>;

    static const Protocol PROTOCOL;

    static std::shared_ptr<HostDccp> of(const cModule& carrier);
    /// `data` may be null. With an account, the packet counts for it with `memory` while it is in the host.
    static void send(cSimpleModule& carrier, const DccpAddresses& addresses, const protocol::dccp::Header& header,
                     const ChunkPtr& data = nullptr, SendAccount *account = nullptr, int64_t memory = 0);

    void openSocket(cSimpleModule& carrier, IpVersion version);
    /// Opens the carrier's sockets again, after the host has been down.
    void reopenSockets(cSimpleModule& carrier);
    void receive(cSimpleModule& carrier, const Packet& packet);

    /// Returns false if the port is taken.
    bool listen(int port, Listener listener) { return listeners.emplace(port, std::move(listener)).second; }
    int freePort();
    void add(const DccpAddresses& addresses, Receiver receiver) { receivers[keyOf(addresses)] = std::move(receiver); }
    void remove(const DccpAddresses& addresses) { receivers.erase(keyOf(addresses)); }

  private:
    struct RawSocket {
        const cModule *carrier;
        int id;
    };
    using Key = std::tuple<int, L3Address, int>;

    static Key keyOf(const DccpAddresses& ends) { return {ends.localPort, ends.peer, ends.peerPort}; }
    static RawSocket bind(cSimpleModule& carrier, IpVersion version);

    std::map<IpVersion, RawSocket> sockets;
    std::map<int, Listener> listeners;
    std::map<Key, Receiver> receivers;
    int portsGiven = 0;
};

} // namespace tunnelsim
