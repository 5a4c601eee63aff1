#pragma once

#include "tunnelsim/carrier/LocalRoutes.h"
#include "tunnelsim/contract/ISockets.h"

#include <list>
#include <map>

namespace tunnelsim {

/// Lets a layer that is made for UDP's sockets run over DCCP, as DTLS does in RFC 5238. A socket has a connection for
/// each peer. A client's starts with its first datagram, and again with the first after it has ended.
class DccpDatagrams : public IDatagrams {
  public:
    int openSocket(bool isServer, IListener& listener) override;
    void sendTo(int socket, const UdpPeer& peer, Packet *datagram, bool dontFragment) override;
    bool isWritable(int socket, const UdpPeer& peer) const override;
    void closeSocket(int socket) override;
    /// Its MTU is that at which UDP would have the same room for data.
    std::optional<LocalRoute> routeTo(const UdpPeer& peer) const override;

  protected:
    using PeerAcceptor = std::function<IConnection::IListener *(IConnection&, const UdpPeer&)>;

    virtual IConnection& connectToPeer(const UdpPeer& peer, IConnection::IListener& listener) = 0;
    virtual void listenForPeers(PeerAcceptor acceptor) = 0;
    virtual const LocalRoutes& localRoutes() const = 0;
    void tellHostDown();

  private:
    struct Link : IConnection::IListener {
        Link(DccpDatagrams& owner, int socket, UdpPeer peer) : owner(owner), socket(socket), peer(std::move(peer)) {}

        void onOpened() override;
        void onReceived(const ChunkPtr& data, const Delivery& delivery) override;
        void onWritable() override;
        void onPacketBytesChanged() override;
        void onClosed(const std::string& failure) override;

        DccpDatagrams& owner;
        const int socket;
        const UdpPeer peer;
        IConnection *connection = nullptr;
        int64_t packetBytes = 0;
    };

    struct Socket {
        IListener *listener;
        bool isServer;
        std::map<UdpPeer, Link *> links{};
    };

    Link& addLink(int socket, const UdpPeer& peer);
    /// Null once the socket is closed.
    IListener *listenerOf(int socket) const;

    std::map<int, Socket> sockets;
    /// They outlast their socket while they close.
    std::list<Link> links;
    int socketsOpened = 0;
};

} // namespace tunnelsim
