#include "tunnelsim/tunnel/TunDriver.h"

#include <inet/common/ProtocolTag_m.h>
#include <inet/common/Simsignals.h>
#include <inet/linklayer/common/InterfaceTag_m.h>
#include <inet/networklayer/common/NetworkInterface.h>

namespace tunnelsim {

Define_Module(TunDriver);

void TunDriver::initialize()
{
    upperLayerOut = gate("upperLayerOut");
}

void TunDriver::open(Reader newReader, bool isReadInKernel)
{
    if (reader)
        throw cRuntimeError("%s is already used by another tunnel", getParentModule()->getFullPath().c_str());
    reader = std::move(newReader);
    isInKernel = isReadInKernel;
}

void TunDriver::handleMessage(cMessage *message)
{
    emit(packetSentToLowerSignal, message);
    auto *packet = check_and_cast<Packet *>(message);
    if (!isInKernel)
        takeCharge(*packet);
    if (reader)
        reader(packet);
    else
        delete message;
}

void TunDriver::write(const ChunkPtr& ipPacket)
{
    Enter_Method_Silent();
    auto *packet = new Packet("Tunnelled", ipPacket);
    packet->addTag<DispatchProtocolReq>()->setProtocol(&Protocol::ipv4);
    packet->addTag<PacketProtocolTag>()->setProtocol(&Protocol::ipv4);
    packet->addTag<InterfaceInd>()->setInterfaceId(
        static_cast<NetworkInterface *>(getParentModule())->getInterfaceId());
    send(packet, upperLayerOut);
}

} // namespace tunnelsim
