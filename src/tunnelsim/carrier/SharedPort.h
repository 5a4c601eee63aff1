#pragma once

#include "tunnelsim/carrier/ClientDirectory.h"

#include <inet/common/ModuleAccess.h>

#include <list>

namespace tunnelsim {

/// A server has a tunnel for each of its clients, and those of one layer listen on one port. The first of them holds
/// the socket, and hands what arrives to the member that it is meant for.
template <typename Member> class SharedPort {
  public:
    /// A listener that is no tunnel's, or whose client already has a member, gets a port of its own. Its transport then
    /// refuses the second socket.
    static SharedPort& join(const cModule& carrier, int port, Member& member)
    {
        return join(carrier, port, member, ClientDirectory::clientIndexOf(carrier));
    }

    /// For members that another number than their client's tells apart.
    static SharedPort& join(const cModule& carrier, int port, Member& member, std::optional<int> key)
    {
        auto& ports = getSimulationOrSharedDataManager()->getSharedVariable<Ports>(typeid(Ports).name());
        std::list<SharedPort>& candidates = ports[{getContainingNode(&carrier)->getId(), port}];
        const bool isShared = key && !candidates.empty() && candidates.front().isOpenTo(*key);
        SharedPort& joined = isShared ? candidates.front() : candidates.emplace_back(member);
        if (key)
            joined.members[*key] = &member;
        return joined;
    }

    explicit SharedPort(Member& holder) : first(holder) {}

    Member& holder() const { return first; }

    /// Null if there is none.
    Member *memberWith(int key) const
    {
        const auto found = members.find(key);
        return found != members.end() ? found->second : nullptr;
    }

    /// Null if the port has several members, and the peer is the client of none.
    Member *memberFor(const L3Address& address, int port) const
    {
        if (members.size() <= 1)
            return &first;
        const std::optional<int> client = ClientDirectory::get().clientAt(address, port);
        Member *member = client ? memberWith(*client) : nullptr;
        if (member == nullptr)
            EV_WARN << address << " is turned away, because it is no client with a clientIndex below numClients.\n";
        return member;
    }

  private:
    /// By host and number.
    using Ports = std::map<std::pair<int, int>, std::list<SharedPort>>;

    bool isOpenTo(int key) const { return !members.empty() && members.count(key) == 0; }

    Member& first;
    std::map<int, Member *> members;
};

} // namespace tunnelsim
