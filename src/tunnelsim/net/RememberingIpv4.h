#pragma once

#include "tunnelsim/common/PacketSeries.h"

#include <inet/networklayer/ipv4/Ipv4.h>

#include <unordered_map>

namespace tunnelsim {

/// Remembers what INET's IPv4 has done with a packet, and does the same with the next ones that are like it and no
/// longer, until a route or an interface changes. INET goes through all interfaces and many tags for each.
///
/// All packets go through INET's own code while their hops are shown, or while the module has a hook or a listener.
class RememberingIpv4 : public WithShortcuts<Ipv4> {
  public:
    using cSimpleModule::send;
    void send(cMessage *message, const char *gateName, int gateIndex) override;

  protected:
    void initialize(int stage) override;
    void handleMessageWhenUp(cMessage *message) override;
    void receiveSignal(cComponent *source, simsignal_t signal, cObject *value, cObject *details) override;
    using cListener::receiveSignal;

    void forgetDecisions();
    /// What happens to the packet at hand does not hold for shorter ones.
    void makeException() { lesson.reset(); }

  private:
    /// All that the decision depends on, but the length: the addresses, and the rest.
    using Kind = std::pair<uint64_t, uint64_t>;

    struct KindHash {
        size_t operator()(const Kind& kind) const { return kind.first * 31 + kind.second; }
    };

    struct Decision {
        PacketSeries series;
        b longest;
        /// What a packet of this host's got.
        Ptr<const Ipv4Header> ownHeader;
        bool isForwarded;
    };

    /// The packet that INET is deciding on.
    struct Lesson {
        Kind kind;
        msgid_t packetId;
        b length;
        bool isOwn;
    };

    static std::optional<Kind> kindOfOwn(const Packet& packet);
    static std::optional<Kind> kindOfArrived(const Packet& packet);
    bool mayRemember();
    void learn(Packet& packet, cGate *out);
    void repeat(const Decision& decision, Packet *packet);

    int transportInGateId = -1;
    std::unordered_map<Kind, Decision, KindHash> decisions;
    std::optional<Lesson> lesson;
};

} // namespace tunnelsim
