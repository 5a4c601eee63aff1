#include "tunnelsim/carrier/dccp/HostDccp.h"

#include "tunnelsim/carrier/dccp/DccpHeader_m.h"
#include "tunnelsim/common/IpHeader.h"
#include "tunnelsim/common/IpPackets.h"
#include "tunnelsim/common/RawSocket.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/ProtocolGroup.h>
#include <inet/common/ProtocolTag_m.h>
#include <inet/common/socket/SocketTag_m.h>
#include <inet/networklayer/common/FragmentationTag_m.h>
#include <inet/networklayer/common/L3AddressTag_m.h>

namespace tunnelsim {

namespace dccp = protocol::dccp;

const Protocol HostDccp::PROTOCOL("dccp", "DCCP", Protocol::TransportLayer);

std::shared_ptr<HostDccp> HostDccp::of(const cModule& carrier)
{
    constexpr int IP_PROTOCOL_NUMBER = 33;
    if (ProtocolGroup::getIpProtocolGroup()->findProtocol(IP_PROTOCOL_NUMBER) == nullptr)
        ProtocolGroup::getIpProtocolGroup()->addProtocol(IP_PROTOCOL_NUMBER, &PROTOCOL);
    using ByHost = std::map<int, std::weak_ptr<HostDccp>>;
    auto& hosts = getSimulationOrSharedDataManager()->getSharedVariable<ByHost>(typeid(ByHost).name());
    std::weak_ptr<HostDccp>& known = hosts[getContainingNode(&carrier)->getId()];
    std::shared_ptr<HostDccp> host = known.expired() ? std::make_shared<HostDccp>() : known.lock();
    known = host;
    return host;
}

void HostDccp::send(cSimpleModule& carrier, const DccpAddresses& addresses, const dccp::Header& header,
                    const ChunkPtr& data, SendAccount *account, int64_t memory)
{
    const cContextSwitcher context(&carrier);
    const auto chunk = makeShared<DccpHeader>();
    chunk->fields = header;
    chunk->setChunkLength(B(header.wireBytes()));
    chunk->setSourcePort(addresses.localPort);
    chunk->setDestinationPort(addresses.peerPort);
    auto *packet = new Packet(header.name(), chunk);
    if (data)
        packet->insertAtBack(data);
    packet->addTag<PacketProtocolTag>()->setProtocol(&PROTOCOL);
    packet->addTag<DispatchProtocolReq>()->setProtocol(&inetProtocol(versionOf(addresses.peer)));
    packet->addTag<FragmentationReq>()->setDontFragment(true);
    const auto route = packet->addTag<L3AddressReq>();
    route->setSrcAddress(addresses.local);
    route->setDestAddress(addresses.peer);
    if (account != nullptr)
        account->charge(*packet, memory);
    carrier.send(packet, "socketOut");
}

HostDccp::RawSocket HostDccp::bind(cSimpleModule& carrier, IpVersion version)
{
    const std::unique_ptr<INetworkSocket> socket = makeRawSocket(version, carrier.gate("socketOut"));
    socket->bind(&PROTOCOL, L3Address());
    return {&carrier, socket->getSocketId()};
}

void HostDccp::openSocket(cSimpleModule& carrier, IpVersion version)
{
    if (sockets.count(version) == 0)
        sockets.emplace(version, bind(carrier, version));
}

void HostDccp::reopenSockets(cSimpleModule& carrier)
{
    for (auto& [version, socket] : sockets)
        if (socket.carrier == &carrier)
            socket = bind(carrier, version);
}

void HostDccp::receive(cSimpleModule& carrier, const Packet& packet)
{
    const auto ip = packet.getTag<L3AddressInd>();
    // A socket that was opened while the host started has been replaced, and still gets its copies.
    if (packet.getTag<SocketInd>()->getSocketId() != sockets.at(versionOf(ip->getSrcAddress())).id)
        return;
    const ChunkPtr whole = packet.peekData();
    const auto *header = check_and_cast<const DccpHeader *>(transportHeaderOf(whole));
    const dccp::Header& fields = header->fields;
    const DccpAddresses addresses{ip->getDestAddress(), static_cast<int>(header->getDestinationPort()),
                                  ip->getSrcAddress(), static_cast<int>(header->getSourcePort())};
    if (const auto found = receivers.find(keyOf(addresses)); found != receivers.end()) {
        const Receiver receiver = found->second; // it may remove itself
        const int64_t headerBytes = header->getChunkLength().get<B>();
        receiver(fields, fields.hasData() ? slice(whole, headerBytes, lengthOf(whole) - headerBytes) : nullptr);
        return;
    }
    const auto listener = fields.type == dccp::Type::Request ? listeners.find(addresses.localPort) : listeners.end();
    if (listener != listeners.end()) {
        if (!listener->second(addresses, fields))
            send(carrier, addresses, resetFor(fields, dccp::ResetCode::ConnectionRefused));
    }
    else if (fields.type != dccp::Type::Reset)
        send(carrier, addresses, resetFor(fields, dccp::ResetCode::NoConnection));
}

// Ports come round so late that no connection needs to linger in TIMEWAIT.
int HostDccp::freePort()
{
    constexpr int FIRST = 32768;
    constexpr int COUNT = 28232;
    for (int tried = 0; tried < COUNT; tried++) {
        const int port = FIRST + portsGiven++ % COUNT;
        const auto next = receivers.lower_bound({port, L3Address(), 0});
        if (listeners.count(port) == 0 && (next == receivers.end() || std::get<0>(next->first) != port))
            return port;
    }
    throw cRuntimeError("All of the host's DCCP ports are in use");
}

} // namespace tunnelsim
