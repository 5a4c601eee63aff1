#pragma once

#include "tunnelsim/common/IpParameters.h"

#include <map>
#include <optional>
#include <unordered_map>

namespace tunnelsim {

/// Finds the longest prefix that holds an address, in a time that does not grow with their number.
template <typename Value> class PrefixMap {
  public:
    void add(const Prefix& prefix, Value value)
    {
        byNetmask[prefix.netmask.getInt()][prefix.address.doAnd(prefix.netmask).getInt()] = std::move(value);
    }

    bool empty() const { return byNetmask.empty(); }

    /// Null if there is none.
    const Value *find(const Ipv4Address& address) const
    {
        for (const auto& [netmask, values] : byNetmask)
            if (const auto found = values.find(address.getInt() & netmask); found != values.end())
                return &found->second;
        return nullptr;
    }

  private:
    std::map<uint32_t, std::unordered_map<uint32_t, Value>, std::greater<>> byNetmask;
};

/// An IP that lets an interface have more than INET's one address.
class IFurtherAddresses {
  public:
    virtual ~IFurtherAddresses() = default;
    /// The host takes packets to the address, and uses it as the source of those that it sends to `destinations`.
    virtual void addAddress(int interfaceId, const Ipv4Address& address, const std::vector<Prefix>& destinations) = 0;
    virtual bool hasFurtherAddress(const Ipv4Address& address) const = 0;
    /// No value if none of them is meant for the destination.
    virtual std::optional<Ipv4Address> furtherSourceTowards(const Ipv4Address& destination) const = 0;
};

} // namespace tunnelsim
