#pragma once

#include "tunnelsim/carrier/sctp/inet/IAssociationUser.h"

#include <inet/transportlayer/sctp/SctpAssociation.h>

#include <functional>
#include <memory>

namespace tunnelsim {

class TunnelSctp;

/// The only subclass of INET's association. It holds no protocol logic: it opens the protected members that the parts
/// in this folder need, and passes INET's events on. Only the .cc files of this folder include it.
class TunnelSctpAssociation : public sctp::SctpAssociation {
  public:
    using Path = sctp::SctpPathVariables;

    /// Each takes the place of one of INET's cwndUpdate functions.
    struct CongestionHooks {
        std::function<void(Path *path, uint32_t bytes, bool advanced)> onBytesAcknowledged;
        std::function<void()> onSackProcessed;
        std::function<void(Path *path)> onTimeout;
        std::function<void(Path *path)> onIdle;
    };

    /// INET assigns its own functions when the association is established, so this must come after.
    void setCongestionHooks(CongestionHooks hooks);
    /// INET calls the function whenever it has room for a chunk. It returns a stream, or -1 for none.
    void setStreamChooser(std::function<int32_t()> chooser);

    TunnelSctp& host() const;
    /// Whether the packet carries this association's tag, from whichever address.
    bool isTaggedFor(const sctp::SctpHeader& packet) const;
    void receive(const Packet& packet, const L3Address& source, const L3Address& destination);
    void receiveTooBig(const L3Address& remote, int mtu);

    /// INET calls this from deep inside its handlers, so it only marks the end. The module stays until destroy().
    void deleteModule() override;
    bool hasEnded() const { return ended; }
    void destroy() { SctpAssociation::deleteModule(); }

    std::unique_ptr<IAssociationUser> user;

    // INET's protected state.
    using SctpAssociation::initPeerTsn;
    using SctpAssociation::initTsn;
    using SctpAssociation::qCounter;
    using SctpAssociation::receiveStreams;
    using SctpAssociation::retransmissionQ;
    using SctpAssociation::rt;
    using SctpAssociation::sctpMain;
    using SctpAssociation::sctpPathMap;
    using SctpAssociation::sendStreams;
    using SctpAssociation::state;
    using SctpAssociation::transmissionQ;

    // INET's protected functions.
    using SctpAssociation::addPath;
    using SctpAssociation::chunkMustBeAbandoned;
    using SctpAssociation::createAuthChunk;
    using SctpAssociation::cwndUpdateAfterRtxTimeout;
    using SctpAssociation::cwndUpdateAfterSack;
    using SctpAssociation::cwndUpdateBytesAcked;
    using SctpAssociation::initCcParameters;
    using SctpAssociation::performStateTransition;
    using SctpAssociation::process_TIMEOUT_RTX;
    using SctpAssociation::processCookieAckArrived;
    using SctpAssociation::putInTransmissionQ;
    using SctpAssociation::sendAbort;
    using SctpAssociation::sendHeartbeat;
    using SctpAssociation::sendSack;
    using SctpAssociation::sendToIP;
    using SctpAssociation::startTimer;

  protected:
    void handleMessage(cMessage *message) override;
    void finish() override {}
    void preDelete(cComponent *root) override;

  private:
    void callOnBytesAcknowledged(Path *path, uint32_t bytes, bool advanced);
    void callOnSackProcessed() { congestion.onSackProcessed(); }
    void callOnTimeout(Path *path) { congestion.onTimeout(path); }
    void callOnIdle(Path *path) { congestion.onIdle(path); }
    int32_t callStreamChooser(Path * /*path*/, bool /*peek*/) { return chooseStream(); }

    CongestionHooks congestion;
    std::function<int32_t()> chooseStream;
    bool ended = false;
};

} // namespace tunnelsim
