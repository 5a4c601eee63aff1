#pragma once

#include "tunnelsim/contract/IDatagrams.h"
#include "tunnelsim/contract/IpsecPacket.h"

#include <inet/networklayer/common/L3AddressTag_m.h>
#include <inet/transportlayer/contract/udp/UdpSocket.h>

namespace tunnelsim {

/// What the bytes end in, even if they are a fragment. Null if that is nothing of IPsec's.
inline const IpsecPacket *ipsecPacketIn(const ChunkPtr& data)
{
    const Chunk *whole = nullptr;
    if (lengthOf(data) > 0)
        forEachElement(data, lengthOf(data) - 1, 1, [&](const ChunkPtr& last) { whole = originOf(last).whole; });
    return dynamic_cast<const IpsecPacket *>(whole);
}

/// A number that no other session of the run has.
inline uint64_t newIkeSession(const cModule& initiator, uint32_t count)
{
    return static_cast<uint64_t>(initiator.getId()) << 32 | count;
}

/// A host's two UDP sockets for IKE, and for the ESP that passes a NAT.
class IkeSockets {
  public:
    void bind(cGate *out)
    {
        for (const int port : {IKE_PORT, NAT_TRAVERSAL_PORT}) {
            socketAt(port).setOutputGate(out);
            socketAt(port).bind(port);
        }
    }

    /// IP chooses a source that is unspecified. A destination without a port has that of the source.
    void send(Packet *packet, const UdpPeer& source, const UdpPeer& destination)
    {
        packet->addTagIfAbsent<L3AddressReq>()->setSrcAddress(source.first);
        socketAt(source.second)
            .sendTo(packet, destination.first, destination.second != 0 ? destination.second : source.second);
    }

  private:
    UdpSocket& socketAt(int port)
    {
        // Made late, because each takes one of the run's socket numbers.
        std::optional<UdpSocket>& socket = port == IKE_PORT ? first : second;
        return socket ? *socket : socket.emplace();
    }

    std::optional<UdpSocket> first;
    std::optional<UdpSocket> second;
};

} // namespace tunnelsim
