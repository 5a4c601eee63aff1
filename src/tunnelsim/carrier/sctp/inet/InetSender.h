#pragma once

#include "tunnelsim/carrier/sctp/SctpUserData.h"
#include "tunnelsim/carrier/sctp/inet/InetPaths.h"
#include "tunnelsim/carrier/sctp/rules/PathMonitor.h"
#include "tunnelsim/carrier/sctp/rules/SctpWindows.h"
#include "tunnelsim/carrier/sctp/rules/StreamQueues.h"
#include "tunnelsim/contract/SenderState.h"

namespace tunnelsim {

/// Feeds INET's packet assembly one fragment at a time. Whenever INET has room for a chunk it asks which stream is
/// next, and finds there the fragment that the source chooses at that moment.
class InetSender : private cListener {
  public:
    /// Holds the unsent messages. It is called only from inside transmit(), except for onResent().
    class ISource {
      public:
        virtual ~ISource() = default;

        virtual int64_t unsentBytes() const = 0;
        /// What to send now, if anything. It may be asked many times before a fragment fits.
        virtual std::optional<protocol::Fragment> nextFragment(const protocol::SendOpportunity& opportunity) const = 0;
        virtual const std::shared_ptr<SctpMessage>& messageOf(const protocol::Fragment& fragment) const = 0;
        /// The latest answer of nextFragment() has been sent for the first time.
        virtual void onSent(const protocol::Fragment& fragment, uint32_t tsn) = 0;
        /// A fragment of the message is being retransmitted.
        virtual void onResent(const SctpMessage& message) = 0;
    };

    /// From now on INET sends data only inside transmit().
    InetSender(TunnelSctpAssociation& association, InetPaths& paths, ISource& source, bool interleaves);

    /// Sends what the windows allow, retransmissions first, on the paths that the monitor finds usable.
    void transmit(const protocol::PathMonitor& monitor, bool afterSack);
    /// Begins a new burst on each path, as long as Linux's after so many SACKs and writes.
    void allowLinuxBursts(int64_t fragmentBytes, int64_t occasions);
    /// INET sends, and delays a shutdown, while the backlog is above 0.
    void setBacklog(int64_t bytes);
    /// Uses up what the unsent rest of a message would have taken, and returns a TSN that is never sent.
    uint32_t skipRestOf(const SctpMessage& message);

    /// The bytes in the send buffer. The source adds them, and INET takes off those that are acknowledged.
    int64_t bufferedBytes() const;
    void addBufferedBytes(int64_t bytes);
    int64_t peersReceiveBuffer() const;
    /// With the windows of all paths that are in use. It knows nothing of the send buffer's limit, or of past losses.
    SenderState state(const protocol::PathMonitor& monitor) const;

  private:
    bool maySendOn(const sctp::SctpPathVariables *path, bool afterSack) const;
    int32_t offerFragment();
    void withdrawOffer();
    void receiveSignal(cComponent *emitter, simsignal_t signal, uintval_t value, cObject *details) override;
    using cListener::receiveSignal;

    TunnelSctpAssociation& association;
    InetPaths& paths;
    ISource& source;
    bool interleaves;
    int maxBurst;
    /// The one fragment in INET's stream queues.
    std::optional<protocol::Fragment> offered;
};

} // namespace tunnelsim
