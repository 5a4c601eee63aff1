#include "tunnelsim/common/Inet.h"

#include <inet/networklayer/configurator/ipv4/Ipv4NetworkConfigurator.h>

namespace tunnelsim {

class CountingConfigurator : public Ipv4NetworkConfigurator {
  protected:
    void assignAddresses(std::vector<LinkInfo *> links) override
    {
        // INET would search for addresses even for the interfaces that are to get none, such as a tunnel's.
        const auto isLeftOut = [](const LinkInfo *link) {
            return std::all_of(link->interfaceInfos.begin(), link->interfaceInfos.end(), [](auto *interface) {
                return !interface->configure && static_cast<InterfaceInfo *>(interface)->addressSpecifiedBits == 0;
            });
        };
        links.erase(std::remove_if(links.begin(), links.end(), isLeftOut), links.end());
        std::map<Range, uint32_t> nextSubnets;
        for (const LinkInfo *link : links) {
            const Range range = rangeOf(link->interfaceInfos.front());
            const auto [address, openBits] = range;
            const auto isAlike = [&](auto *other) { return rangeOf(other) == range; };
            if (openBits == 0 || !std::all_of(link->interfaceInfos.begin(), link->interfaceInfos.end(), isAlike))
                continue;
            uint32_t& subnet = nextSubnets[range];
            for (auto *each : link->interfaceInfos) {
                static_cast<InterfaceInfo *>(each)->address = address | subnet;
                static_cast<InterfaceInfo *>(each)->addressSpecifiedBits |= openBits;
            }
            subnet = (subnet - openBits) & openBits; // counts in these bits alone
        }
        Ipv4NetworkConfigurator::assignAddresses(std::move(links));
    }

  private:
    /// The given bits of a subnet's address, and which of its bits are open.
    using Range = std::pair<uint32_t, uint32_t>;

    static Range rangeOf(const L3NetworkConfiguratorBase::InterfaceInfo *base)
    {
        const auto& interface = static_cast<const InterfaceInfo&>(*base);
        if (!interface.configure || ~interface.netmaskSpecifiedBits != 0 ||
            (interface.addressSpecifiedBits & ~interface.netmask) != 0)
            return {};
        return {interface.address & interface.addressSpecifiedBits,
                ~interface.addressSpecifiedBits & interface.netmask};
    }
};

Define_Module(CountingConfigurator);

} // namespace tunnelsim
