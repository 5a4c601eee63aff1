#pragma once

#include "tunnelsim/contract/IDatagrams.h"
#include "tunnelsim/cpu/Thread.h"

#include <map>

namespace tunnelsim {

/// Bare sockets as a process uses them: each datagram takes a system call, and waits in a bounded buffer for it.
class ProcessDatagrams : public IDatagrams {
  public:
    ProcessDatagrams(Thread& thread, IDatagrams& below) : thread(thread), below(below) {}

    UdpPeer server() const override { return below.server(); }
    int openSocket(bool isServer, IListener& listener) override;
    void sendTo(int socket, const UdpPeer& peer, Packet *datagram, bool dontFragment) override;
    bool isWritable(int socket, const UdpPeer& peer) const override { return below.isWritable(socket, peer); }
    void leavePathMtuToSender(int socket) override { below.leavePathMtuToSender(socket); }
    void setBuffers(int64_t bytes) override { below.setBuffers(bytes); }
    Ecn ecnOfArrival() const override { return arrivalEcn; }
    void closeSocket(int socket) override;
    std::optional<LocalRoute> routeTo(const UdpPeer& peer) const override { return below.routeTo(peer); }

  private:
    struct Socket : IListener {
        Socket(ProcessDatagrams& owner, IListener& listener) : owner(owner), above(&listener) {}

        void onDatagram(const ChunkPtr& data, const UdpPeer& source) override;
        void onUnreachable(const UdpPeer& peer) override;
        void onTooBig(const UdpPeer& peer, int mtu) override;
        void onRoutesChanged() override;
        void onWritable() override;
        void onHostDown() override;

        ProcessDatagrams& owner;
        /// Null once it is closed.
        IListener *above;
        int id = -1;
        std::deque<std::tuple<ChunkPtr, UdpPeer, Ecn>> unread;
        int64_t unreadBytes = 0;
    };

    void call(int64_t bytes, std::function<void()> effect);
    void awaitTurnToRead(int socket);
    void read(int socket);

    Thread& thread;
    IDatagrams& below;
    Ecn arrivalEcn = Ecn::NotEct;
    std::map<int, std::unique_ptr<Socket>> sockets;
    /// In the order of the calls, which the thread's jobs need not keep.
    std::deque<std::function<void()>> effects;
};

} // namespace tunnelsim
