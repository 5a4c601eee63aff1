#pragma once

#include "tunnelsim/common/Inet.h"

#include <inet/common/TagBase.h>
#include <inet/networklayer/contract/ipv4/Ipv4Address.h>

namespace tunnelsim {

/// Marks a packet that has don't-fragment only while it fits the path, and that its own host fragments otherwise.
struct MayFragmentTag : TagBase {
    MayFragmentTag *dup() const override { return new MayFragmentTag(*this); }
};

/// An IP module that remembers what routers have reported.
class IPathMtus {
  public:
    /// The module emits it for each "fragmentation needed" or "packet too big" that arrives.
    static simsignal_t reportSignal() { return cComponent::registerSignal("pathMtuReported"); }

    virtual ~IPathMtus() = default;
    /// The longest packet that is known to reach this address, or its twin, over an interface with this MTU.
    virtual int pathMtuTo(Ipv4Address destination, int interfaceMtu) const = 0;
};

} // namespace tunnelsim
