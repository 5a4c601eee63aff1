#include "tunnelsim/common/IcmpMessage.h"
#include "tunnelsim/common/IpPackets.h"
#include "tunnelsim/inspection/Dissectors.h"
#include "tunnelsim/inspection/ShownRecord_m.h"
#include "tunnelsim/inspection/WireView.h"

#include <inet/common/packet/dissector/PacketDissector.h>
#include <inet/common/packet/printer/PacketPrinter.h>

namespace tunnelsim {

namespace {
std::string nameOf(const IcmpMessage& message)
{
    return !message.isEcho() ? "ICMP error" : message.kind == IcmpMessage::Kind::EchoRequest ? "ping" : "pong";
}

/// Follows a dissection inwards, and keeps the innermost thing that has a name.
class NameFinder : public PacketDissector::ICallback {
  public:
    /// Empty if no layer gave one.
    std::string name() const { return innermost.empty() ? "" : innermost + tunnels; }

    bool shouldDissectProtocolDataUnit(const Protocol * /*protocol*/) override { return true; }
    void startProtocolDataUnit(const Protocol * /*protocol*/) override {}
    void endProtocolDataUnit(const Protocol * /*protocol*/) override { isLeaving = true; }
    void markIncorrect() override {}

    void visitChunk(const ChunkPtr& chunk, const Protocol *protocol) override
    {
        if (isLeaving)
            return;
        if (const auto *record = dynamic_cast<const ShownRecord *>(chunk.get())) {
            if (*record->getWholeLayer() != 0)
                innermost = record->getWholeLayer();
            security = record->getProtocol();
        }
        else if ((protocol == &Protocol::ipv4 || protocol == &Protocol::ipv6) && !security.empty()) {
            tunnels = " in " + std::exchange(security, "") + tunnels;
            innermost = "IP";
        }
        else if (std::string name = viewOf(*chunk)->packetName(); !name.empty())
            innermost = std::move(name);
        else if (const std::optional<IcmpMessage> message = asIcmpMessage(*chunk)) {
            innermost = nameOf(*message);
            isLeaving = true; // an error quotes another packet
        }
        else if (protocol == nullptr && security.empty())
            innermost = "data";
    }

  private:
    std::string innermost;
    /// The word "in" and a name for each tunnel, from the innermost outwards.
    std::string tunnels;
    /// The layer since the last IP header.
    std::string security;
    bool isLeaving = false;
};
} // namespace

class PacketNamer : public IpHook {
  protected:
    void initialize(int stage) override
    {
        if (stage == INITSTAGE_LOCAL) {
            registerDissectors();
            logsPackets = par("logPackets");
        }
        if (logsPackets || getEnvir()->isGUI())
            IpHook::initialize(stage);
    }

    // What a tunnel hands over has lost its name.
    Result datagramPreRoutingHook(Packet *packet) override
    {
        giveName(packet);
        return ACCEPT;
    }

    Result datagramPostRoutingHook(Packet *packet) override
    {
        Enter_Method_Silent();
        giveName(packet);
        if (logsPackets)
            EV_INFO << packet->getName() << ": " << PacketPrinter().printPacketToString(packet, "%l: %i") << "\n";
        return ACCEPT;
    }

  private:
    static void giveName(Packet *packet)
    {
        NameFinder finder;
        PacketDissector(ProtocolDissectorRegistry::getInstance(), finder)
            .dissectPacket(packet, &inetProtocol(headerOf(*packet).version));
        if (!finder.name().empty())
            packet->setName(finder.name().c_str());
    }

    bool logsPackets = false;
};

Define_Module(PacketNamer);

} // namespace tunnelsim
