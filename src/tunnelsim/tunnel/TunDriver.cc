#include "tunnelsim/tunnel/TunDriver.h"

#include "tunnelsim/common/IpHeader.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/Simsignals.h>

namespace tunnelsim {

Define_Module(TunDriver);

size_t TunDriver::open(Reader reader, const Service& below, const std::vector<Prefix>& destinations)
{
    if (!readers.empty() && (destinations.empty() || readersByDestination.empty() || below.isInKernel != isInKernel))
        throw cRuntimeError("%s is already used by another tunnel", getParentModule()->getFullPath().c_str());
    for (const Prefix& destination : destinations)
        readersByDestination.add(destination, readers.size());
    readers.push_back(std::move(reader));
    sortedMtus.insert(mtus.emplace_back(MAX_MTU));
    isInKernel = below.isInKernel;
    transforms = below.isTransform;
    return readers.size() - 1;
}

void TunDriver::setMtuOf(size_t reader, int mtu)
{
    sortedMtus.erase(sortedMtus.find(std::exchange(mtus.at(reader), mtu)));
    sortedMtus.insert(mtu);
    device().setMtu(*sortedMtus.begin());
}

void TunDriver::handleMessage(cMessage *message)
{
    emit(packetSentToLowerSignal, message);
    auto *packet = check_and_cast<Packet *>(message);
    if (!isInKernel)
        takeCharge(*packet);
    if (readersByDestination.empty() && !readers.empty())
        readers.front()(packet);
    else if (const size_t *reader = readersByDestination.find(ipv4Of(headerOf(*packet).destination)))
        readers[*reader](packet);
    else
        delete packet;
}

void TunDriver::write(const ChunkPtr& ipPacket)
{
    Enter_Method_Silent();
    auto *packet = new Packet("Tunnelled", ipPacket);
    const IpVersion version = headerOf(*packet).version;
    std::optional<PacketSeries>& series = version == IpVersion::V6 ? ipv6Packets : ipv4Packets;
    if (!series) {
        if (version == IpVersion::V6)
            requireIpv6(*getContainingNode(this));
        series = arrivalsOn(device(), inetProtocol(version), gate("upperLayerOut"));
    }
    series->send(packet);
}

} // namespace tunnelsim
