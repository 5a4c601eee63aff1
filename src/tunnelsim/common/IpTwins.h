#pragma once

#include "tunnelsim/common/Inet.h"
#include "tunnelsim/protocol/IpVersion.h"

#include <inet/networklayer/common/L3Address.h>

// A network has one plan of addresses and routes, that of IPv4. Each address in it has an IPv6 twin, which is routed
// alike: a.b.c.d has fd00:a:b:c::d, and 127.0.0.1 has ::1.

namespace inet {
class IRoutingTable;
} // namespace inet

namespace tunnelsim {

using protocol::IpVersion;

inline IpVersion versionOf(const L3Address& address)
{
    return address.getType() == L3Address::IPv6 ? IpVersion::V6 : IpVersion::V4;
}

/// The address itself, or its twin.
L3Address inVersion(const Ipv4Address& address, IpVersion version);
/// The reverse. Unspecified for an IPv6 address that is no twin.
Ipv4Address ipv4Of(const L3Address& address);

/// What the module's parameter `ipVersion` says, or IPv4 if it has none. Refuses a version that its host lacks.
IpVersion ipVersionOf(const cComponent& module);
/// Stops the run unless a node that gets an IPv6 packet can take it.
void requireIpv6(const cModule& node);
/// Null if the node lacks that version.
cModule *findIpModule(const cModule& node, IpVersion version);
IRoutingTable *findRoutingTable(const cModule& node, IpVersion version);

} // namespace tunnelsim
