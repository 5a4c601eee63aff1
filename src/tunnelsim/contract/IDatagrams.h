#pragma once

#include "tunnelsim/common/Chunks.h"
#include "tunnelsim/common/EcnField.h"
#include "tunnelsim/common/IpTwins.h"
#include "tunnelsim/protocol/Address.h"

#include <inet/common/packet/Packet.h>

#include <optional>

namespace tunnelsim {

using UdpPeer = std::pair<L3Address, int>;

inline protocol::Address toAddress(const UdpPeer& peer)
{
    return {ipv4Of(peer.first).getInt(), static_cast<uint16_t>(peer.second), versionOf(peer.first)};
}

inline UdpPeer toPeer(protocol::Address address)
{
    return {inVersion(Ipv4Address(address.ip), address.version), address.port};
}

/// How this host's packets leave for a peer.
struct LocalRoute {
    Ipv4Address source;
    int mtu = 0;

    bool operator==(const LocalRoute& other) const { return source == other.source && mtu == other.mtu; }
};

/// Ethernet's while there is no route.
inline int mtuOf(const std::optional<LocalRoute>& route)
{
    return route ? route->mtu : 1500;
}

/// Unconnected sockets, for a layer that decides for itself which address a conversation has.
class IDatagrams {
  public:
    class IListener {
      public:
        virtual ~IListener() = default;

        virtual void onDatagram(const ChunkPtr& data, const UdpPeer& source) = 0;
        /// ICMP errors about something that was, or is said to have been, sent to this peer.
        virtual void onUnreachable(const UdpPeer& peer) = 0;
        virtual void onTooBig(const UdpPeer& peer, int mtu) = 0;
        /// routeTo() may have another answer now.
        virtual void onRoutesChanged() = 0;
        /// isWritable() was false and is true again.
        virtual void onWritable() {}
        /// The host has crashed or shut down, so the listener must forget its sessions. A socket that stays open works
        /// again once the host is back.
        virtual void onHostDown() {}
    };

    static constexpr const char *DESCRIPTION = "a UdpCarrier";

    virtual ~IDatagrams() = default;

    /// Where the carrier's parameters say that a client sends to.
    virtual UdpPeer server() const = 0;
    /// A server's socket has the carrier's port, and a client's any free one.
    virtual int openSocket(bool isServer, IListener& listener) = 0;
    /// Takes the datagram even beyond the buffer's limit. Without `dontFragment`, IP sets that bit if the datagram fits
    /// the path's MTU as far as it knows.
    virtual void sendTo(int socket, const UdpPeer& peer, Packet *datagram, bool dontFragment) = 0;
    /// False while datagrams fill the send buffer that one for this peer would go into.
    virtual bool isWritable(int /*socket*/, const UdpPeer& /*peer*/) const { return true; }
    /// For a layer that finds the path's MTU itself: only `dontFragment` decides about that bit.
    virtual void leavePathMtuToSender(int /*socket*/) {}
    /// For a layer in the kernel: the socket has no send buffer, and a datagram keeps the charge that it is given with.
    virtual void leaveChargesToSender(int /*socket*/) {}
    /// Takes the place of the carrier's sizes for the sockets that are opened later, as SO_SNDBUF and SO_RCVBUF do.
    virtual void setBuffers(int64_t /*bytes*/) {}
    /// During onDatagram(), the ECN field that the datagram came with. A sender sets it with requestEcn().
    virtual Ecn ecnOfArrival() const { return Ecn::NotEct; }
    virtual void closeSocket(int socket) = 0;
    /// No value while there is none.
    virtual std::optional<LocalRoute> routeTo(const UdpPeer& peer) const = 0;

    /// For a reader that is busy: what a socket keeps, and the news that it had no room.
    virtual int64_t bufferBytes() const { return std::numeric_limits<int64_t>::max(); }
    virtual void noteOverflow() {}
};

} // namespace tunnelsim
