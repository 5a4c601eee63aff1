#pragma once

#include "tunnelsim/protocol/Role.h"
#include "tunnelsim/security/ipsec/rules/ChildSas.h"
#include "tunnelsim/security/ipsec/rules/IkeMessage.h"

#include <functional>
#include <set>
#include <utility>

namespace tunnelsim::protocol::ipsec {

/// The defaults are strongSwan's. Duration::max() is never.
struct IkeSettings {
    IkeTerms terms;
    Duration firstTimeout = std::chrono::seconds(4);
    int retransmissions = 5;
    Duration rekeyTime = std::chrono::minutes(60);
    Duration lifeTime = std::chrono::minutes(66);
    Duration natKeepAlive = std::chrono::seconds(20);
    Duration livenessDelay = Duration::max();
    int replayWindow = 32;
    bool forcesUdp = false;
};

/// An end's own address and its peer's, as it sees them.
using Ends = std::pair<Address, Address>;

/// One end of an IKE SA (RFC 7296) and of the child SAs that it makes. The client is the initiator. After each call the
/// owner takes what has come of it, and calls onTime() at deadline().
class IkeSa {
  public:
    enum class Event { Established, Rekeyed, Moved, Retransmitted, Ended };

    struct Output {
        /// The public-key work that comes before the rest, by its names in a CPU profile.
        std::vector<std::string> operations;
        std::vector<IkeMessage> messages;
        std::vector<Event> events;
    };

    static constexpr const char *AH_MEETS_NAT = "AH cannot pass a NAT, because it protects the addresses. Use ESP";

    /// The settings must outlive it. `random` gives a number from 0 to 1.
    IkeSa(const IkeSettings& settings, Role role, std::function<double()> random)
        : settings(settings), role(role), random(std::move(random)), children(settings.replayWindow)
    {
    }

    void initiate(Time now, const Ends& ends);
    void receive(Time now, const IkeMessage& message, const Ends& ends);
    /// Tells the peer that the SA is deleted, and ends with the answer.
    void close(Time now);
    /// The initiator may have a new address. It then tests the path, and tells its peer (RFC 4555).
    void onPathChanged(Time now, const Ends& ends);
    void onTime(Time now);

    std::optional<ChildSas::Stamp> protect(Time now);
    ChildSas::Verdict admit(Time now, const ChildSas::Stamp& stamp);

    Output takeOutput() { return std::exchange(output, {}); }
    Time deadline() const;

    bool isEstablished() const { return state == State::Established; }
    /// Whether ESP travels in UDP (RFC 3948).
    bool usesUdp() const { return isBehindNat || isPeerBehindNat || settings.forcesUdp; }
    /// Why it has ended. It is empty if either end has deleted it.
    const std::string& failure() const { return reason; }

  private:
    using Kind = IkeMessage::Kind;
    enum class State { Connecting, Established, Ended };

    struct Request {
        std::vector<IkeMessage> datagrams;
        Duration timeout;
        Time dueAt;
        int retransmissions = 0;
        std::set<int> answerFragments{};
    };

    IkeMessage make(Kind kind, int child = 0) const;
    IkeMessage makeWithPath(Kind kind, const Ends& ends) const;
    void request(Time now, IkeMessage message);
    void send(Time now, const std::vector<IkeMessage>& datagrams);
    void spend(const std::vector<std::string>& operations);
    void retransmit(Time now);
    void requestWhatIsDue(Time now);
    void onRequest(Time now, const IkeMessage& message, const Ends& ends);
    IkeMessage answerRekey(Time now, int child);
    void onResponse(Time now, const IkeMessage& message, const Ends& ends);
    void onRekeyAnswered(Time now, const IkeMessage& message);
    /// Returns false, and ends the SA, if an initiator finds one that its protocol cannot pass.
    bool detectNat(const IkeMessage& message, const Ends& ends);
    void addChild(Time now);
    void end(std::string why);
    Time keepAliveAt() const;

    const IkeSettings& settings;
    Role role;
    std::function<double()> random;
    State state = State::Connecting;
    std::string reason;
    bool isBehindNat = false;
    bool isPeerBehindNat = false;
    ChildSas children;

    /// Each end has one request under way at a time (section 2.3).
    std::optional<Request> pending;
    uint32_t nextId = 0;
    uint32_t nextPeerId = 0;
    std::set<int> requestFragments;
    std::vector<IkeMessage> lastResponse;

    /// The initiator's address. Its SAs are of no use from a change of that until the new path has answered.
    uint32_t ownAddress = 0;
    bool isMoving = false;
    Time probeAt = Time::max();

    bool wantsToClose = false;
    Time halfOpenUntil = Time::max();
    Time rekeyAt = Time::max();
    Time lastSentAt{};
    Time lastHeardAt{};
    Output output;
};

} // namespace tunnelsim::protocol::ipsec
