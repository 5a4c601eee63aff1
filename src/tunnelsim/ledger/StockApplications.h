#pragma once

#include "tunnelsim/ledger/Ledger.h"

#include <inet/common/Protocol.h>
#include <inet/common/packet/Message.h>
#include <inet/common/packet/Packet.h>

#include <set>

namespace tunnelsim {

/// Reports to the ledger for the applications that know nothing of it, such as INET's own. It watches their sockets,
/// and marks their data so as to know it again behind any tunnel, NAT or proxy.
class StockApplications {
  public:
    /// Before the network is initialized.
    StockApplications(Ledger& ledger, cModule& network);

    void onSent(const cModule& application, cMessage& message);
    void onReceived(const cModule& application, cMessage& message);

    bool isEmpty() const { return applications.empty(); }
    /// Whether a run without a time limit should wait for any of them.
    bool isBusy();
    /// Gives each flow its final state.
    void finish();

  private:
    /// The address and port of a datagram. It is empty for a connected socket.
    using Destination = std::pair<std::string, int>;

    struct Socket {
        int id = -1;
        const Protocol *protocol = nullptr;
        /// One for a connection, and one for each destination of datagrams.
        std::map<Destination, Flow *> outgoing;
        Flow *incoming = nullptr;
        /// For SCTP, which copies its user data and so loses the marks.
        Socket *peer = nullptr;
        bool isClosed = false;
        int64_t awaitedBytes = 0;

        Flow *connection() const { return outgoing.empty() ? nullptr : outgoing.begin()->second; }
    };

    Flow& flowFrom(const cModule& application, Socket& socket, const Destination& destination);
    void onWritten(const cModule& application, Socket& socket, Packet& packet);
    void onRead(const cModule& application, Socket& socket, const Packet& packet);
    void onEstablished(const cModule& application, Socket& socket, Message& indication);
    void classify(Flow& out, Flow *in) const;

    Ledger& ledger;
    std::vector<const cModule *> applications;
    std::map<int, Socket> sockets;
    /// By their local and remote port.
    std::multimap<std::pair<int, int>, Socket *> unpairedAssociations;
    std::set<const cModule *> connectedApplications;
    bool hasBeenAsked = false;
};

} // namespace tunnelsim
