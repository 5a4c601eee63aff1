#pragma once

#include "tunnelsim/carrier/sctp/inet/IAssociationUser.h"
#include "tunnelsim/contract/ISockets.h"

#include <inet/transportlayer/contract/sctp/SctpCommand_m.h>
#include <inet/transportlayer/sctp/SctpHeader.h>

#include <functional>
#include <memory>

namespace tunnelsim {

/// Drives INET's state machine: the handshake, the shutdown and the abort (RFC 9260, sections 4, 5 and 9).
class InetLifecycle {
  public:
    /// INET's states. The others are closed, waiting for the INIT ACK, and waiting for the SHUTDOWN COMPLETE.
    enum class Phase { CookieEchoed, Established, ShutdownSent, ShutdownReceived, Other };

    explicit InetLifecycle(TunnelSctpAssociation& association) : association(association) {}

    /// The association's module owns its user from now on.
    void setUser(std::unique_ptr<IAssociationUser> user);
    /// The context in which the association's timers run and its packets leave.
    cSimpleModule& module() const;
    int socketId() const;
    /// The address of the latest packet from the peer, or of the latest handshake chunk for it.
    const L3Address& peer() const;
    Phase phase() const;
    /// INET is done with the association, and it sends nothing more.
    bool hasEnded() const;

    /// Calls `connect` as soon as packets can leave, which over IP is at once.
    void whenReachable(const std::function<void()>& connect);
    void connect(const std::vector<L3Address>& localAddresses, const Destination& destination, int streams);
    /// Prepares for an INIT that has arrived.
    void await(const std::vector<L3Address>& localAddresses, int port, int streams);
    /// Goes on as if the COOKIE ACK had arrived.
    void assumeCookieAck();

    /// Whether the packet carries this association's tag, from whichever address.
    bool isTaggedFor(const sctp::SctpHeader& packet) const;
    /// Makes a SHUTDOWN COMPLETE count that reflects the tag (RFC 9260, section 8.5.1). INET would ignore it.
    void acceptReflectedTag(sctp::SctpHeader& packet) const;
    /// Returns false if the packet ends the association.
    bool process(sctp::SctpHeader& packet, const L3Address& source, const L3Address& destination);

    bool isOpeningTimer(const cMessage *timer) const;
    bool isShutdownTimer(const cMessage *timer) const;
    /// Repeats the COOKIE ECHO, or the INIT to the peer's next address. Returns false if no attempt is left.
    bool repeatOpening();
    /// Repeats the SHUTDOWN or SHUTDOWN ACK, or ends the association if no attempt is left.
    void repeatShutdown(const L3Address& destination);
    /// Leaves any other timer to INET.
    void processTimer(cMessage *timer);
    /// INET starts the timers of the handshake and the shutdown at 3 s. Call this at the end of each event.
    void followInitialRto();

    /// Sends a SHUTDOWN to the destination, or answers the peer's where that came from.
    void shutDown(const L3Address& destination);
    /// Ends the association, with an ABORT if the peer's tag is known.
    void abort();
    /// Ends the association without a word to the peer.
    void end();
    /// Deletes the module, its user, and so this object.
    void destroy();

  private:
    void open(SctpCommandCode command, const std::vector<L3Address>& localAddresses, int localPort,
              const Destination& destination, int streams);

    TunnelSctpAssociation& association;
    std::vector<L3Address> addressesToTry;
    /// The length of those timers, as last seen. It differs from INET's once that has started anew.
    simtime_t repeatAfter;
};

} // namespace tunnelsim
