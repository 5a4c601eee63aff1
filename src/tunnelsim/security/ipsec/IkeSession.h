#pragma once

#include "tunnelsim/common/Timer.h"
#include "tunnelsim/security/ipsec/IpsecSettings.h"
#include "tunnelsim/security/ipsec/rules/IkeSa.h"

namespace tunnelsim {

/// What the IKE SAs of one module share.
struct IkeDaemon {
    /// No value with static keys. It reads the parameters of IpsecBase.
    static std::optional<IkeDaemon> of(cSimpleModule& module, const ipsec::Association& child);

    cSimpleModule *module;
    Work work;
    ipsec::IkeSettings settings;
};

/// Drives one IKE SA with the clock and the CPU, and records what happens to it.
class IkeSession {
  public:
    /// Its calls come when the CPU has done the work that leads to them. None of them may delete the session.
    class IOwner {
      public:
        virtual ~IOwner() = default;

        virtual void transmit(const ChunkPtr& datagram) = 0;
        virtual void onEstablished() = 0;
        /// The initiator has a new address, and so a NAT may have come or gone.
        virtual void onMoved() {}
        /// A request has had no answer. This comes before it is sent again.
        virtual void onUnanswered() {}
        /// `failure` is empty if either end has deleted the SA.
        virtual void onEnded(const std::string& failure) = 0;
    };

    /// All of its packets get the `spi` and the `session` of `header`.
    IkeSession(const IkeDaemon& daemon, protocol::Role role, const IpsecPacket& header, IOwner& owner);

    void initiate(const ipsec::Ends& ends);
    void receive(const IkePacket& packet, const ipsec::Ends& ends);
    void onPathChanged(const ipsec::Ends& ends);
    void close();

    /// No value, and a count of the drop, if there are no keys.
    std::optional<ipsec::ChildSas::Stamp> protect();
    /// Whether it has the packet's keys, and the packet is no replay.
    bool admit(const IpsecPayload& payload);

    const IpsecPacket& header() const { return common; }
    const ipsec::IkeSa& sa() const { return rules; }

    /// Counts a packet that is dropped for want of keys.
    static void noteKeyless(cComponent& module);

  private:
    void act();
    void transmit(const ipsec::IkeMessage& message);
    void report(ipsec::IkeSa::Event event);

    const IkeDaemon& daemon;
    IpsecPacket common;
    IOwner& owner;
    ipsec::IkeSa rules;
    Timer timer;
    simtime_t startedAt = simTime();
    /// Work that the CPU finishes after the session's end finds this expired.
    std::shared_ptr<bool> life = std::make_shared<bool>();
};

} // namespace tunnelsim
