#include "tunnelsim/carrier/ClientDirectory.h"

#include "tunnelsim/common/IpTwins.h"

#include <inet/common/ModuleAccess.h>
#include <inet/networklayer/common/L3AddressResolver.h>
#include <inet/networklayer/common/NetworkInterface.h>
#include <inet/networklayer/contract/IInterfaceTable.h>

namespace tunnelsim {

ClientDirectory& ClientDirectory::get()
{
    return getSimulationOrSharedDataManager()->getSharedVariable<ClientDirectory>("tunnelsim::ClientDirectory");
}

std::optional<int> ClientDirectory::clientIndexOf(const cModule& part)
{
    const cModule *stack = part.getParentModule();
    if (stack->isName("carrier")) // one that consists of several modules
        stack = stack->getParentModule();
    if (!stack->hasPar("clientIndex") || !stack->hasPar("layer"))
        return std::nullopt;
    return static_cast<int>(stack->par("clientIndex").intValue());
}

std::optional<int> ClientDirectory::clientAt(const L3Address& address, int port)
{
    // A client may have moved to a new address.
    if (byAddress.try_emplace(ipv4Of(address)).second)
        survey();
    if (const std::optional<int> client = byAddress.at(ipv4Of(address)))
        return client;
    for (const ITranslator *translator : translators)
        if (const auto inside = translator->insideOf(address, port))
            return clientAt(inside->first, inside->second);
    return std::nullopt;
}

void ClientDirectory::survey()
{
    translators.clear();
    for (int id = 0; id <= getSimulation()->getLastComponentId(); id++) {
        const cModule *module = getSimulation()->getModule(id);
        if (const auto *translator = dynamic_cast<const ITranslator *>(module))
            translators.push_back(translator);
        const std::optional<int> client =
            module != nullptr && module->isName("carrier") ? clientIndexOf(*module) : std::nullopt;
        if (!client || module->getParentModule()->par("role").stdstringValue() != "client")
            continue;
        const IInterfaceTable *interfaces = L3AddressResolver().interfaceTableOf(getContainingNode(module));
        for (int index = 0; index < interfaces->getNumInterfaces(); index++)
            byAddress[interfaces->getInterface(index)->getIpv4Address()] = client;
    }
}

} // namespace tunnelsim
