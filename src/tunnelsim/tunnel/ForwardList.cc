#include "tunnelsim/tunnel/ForwardList.h"

#include "tunnelsim/common/IpParameters.h"
#include "tunnelsim/common/ParameterEntry.h"

#include <set>

namespace tunnelsim {

namespace {

Forward::Protocol readProtocol(const ParameterEntry& entry)
{
    const std::string name = entry.has("protocol") ? entry.text("protocol") : "tcp";
    for (const Forward::Protocol protocol :
         {Forward::Protocol::Tcp, Forward::Protocol::Sctp, Forward::Protocol::Udp, Forward::Protocol::Dccp})
        if (name == nameOf(protocol))
            return protocol;
    entry.refuse("`protocol` must be one of tcp, sctp, udp, dccp");
}

Delivery readDelivery(const ParameterEntry& entry, Forward::Protocol protocol)
{
    Delivery delivery;
    const bool hasDatagrams = protocol == Forward::Protocol::Udp || protocol == Forward::Protocol::Dccp;
    delivery.ordered = !hasDatagrams;
    if (entry.has("lifetime")) {
        if (protocol == Forward::Protocol::Tcp)
            entry.refuse("TCP cannot lose data, and so has no `lifetime`");
        delivery.lifetime = entry.number("lifetime", 1e-6, 1e6, "s");
    }
    else if (hasDatagrams)
        delivery.maxRetransmissions = 0;
    if (entry.has("priority"))
        delivery.priority = static_cast<int>(entry.integer("priority", 0, 65535));
    if (entry.has("weight"))
        delivery.weight = entry.number("weight", 1e-6, 1e6);
    if (entry.has("maxRetransmissions")) {
        const auto limit = static_cast<int>(entry.integer("maxRetransmissions", -1, 65535));
        if (limit >= 0 && protocol == Forward::Protocol::Tcp)
            entry.refuse("`maxRetransmissions` must be -1 for TCP, which cannot lose data");
        delivery.maxRetransmissions = limit >= 0 ? std::optional(limit) : std::nullopt;
    }
    return delivery;
}

} // namespace

const char *nameOf(Forward::Protocol protocol)
{
    switch (protocol) {
    case Forward::Protocol::Tcp: return "tcp";
    case Forward::Protocol::Sctp: return "sctp";
    case Forward::Protocol::Dccp: return "dccp";
    default: return "udp";
    }
}

std::vector<Forward> readForwards(const cPar& parameter)
{
    constexpr int PORTS = 65536;
    std::vector<Forward> forwards;
    std::set<std::pair<Forward::Protocol, int>> taken;
    for (const ParameterEntry& entry :
         ParameterEntry::readAll(parameter, {"protocol", "port", "to", "toPort", "count", "priority", "weight",
                                             "maxRetransmissions", "lifetime"})) {
        const int64_t count = entry.has("count") ? entry.integer("count", 0, PORTS - 1) : 1;
        Forward forward;
        forward.protocol = readProtocol(entry);
        forward.port = static_cast<int>(entry.integer("port", 1, PORTS - count));
        forward.destination.port = static_cast<int>(entry.integer("toPort", 1, PORTS - count));
        forward.destination.addresses = resolveAddresses(parameter, entry.has("to") ? entry.text("to") : "127.0.0.1");
        const size_t addresses = forward.destination.addresses.size();
        if (addresses == 0 || (addresses > 1 && forward.protocol != Forward::Protocol::Sctp))
            entry.refuse("`to` must be one address, or for SCTP several of one host");
        forward.delivery = readDelivery(entry, forward.protocol);
        for (int64_t index = 0; index < count; index++, forward.port++, forward.destination.port++) {
            if (!taken.emplace(forward.protocol, forward.port).second)
                entry.refuse("port " + std::to_string(forward.port) + " is already forwarded");
            forwards.push_back(forward);
        }
    }
    return forwards;
}

} // namespace tunnelsim
