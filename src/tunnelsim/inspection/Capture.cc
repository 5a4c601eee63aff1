#include "tunnelsim/common/IpHeader.h"
#include "tunnelsim/common/IpPackets.h"
#include "tunnelsim/inspection/PacketBytes.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/Simsignals.h>
#include <inet/common/packet/chunk/BytesChunk.h>
#include <inet/common/packet/recorder/PcapWriter.h>
#include <inet/linklayer/common/InterfaceTag_m.h>
#include <inet/networklayer/common/L3AddressResolver.h>
#include <inet/networklayer/common/NetworkInterface.h>

#include <filesystem>

namespace tunnelsim {

namespace {
/// Null if the frame holds none, as ARP's does.
ChunkPtr ipPacketIn(const Packet& frame)
{
    const ChunkPtr data = frame.peekData();
    const std::optional<IpHeader> header = findIpHeader(data);
    return header ? slice(data, header->offset, header->packetBytes) : nullptr;
}
} // namespace

class Capture : public SimpleModule, private cListener {
  protected:
    void initialize() override
    {
        setLogLevel(LOGLEVEL_WARN); // INET's writer would log every byte
        host = getContainingNode(this);
        host->subscribe(packetSentToLowerSignal, this);
        for (cModule *ip : {getModuleByPath(par("ipv4Module")), findIpModule(*host, IpVersion::V6)})
            if (ip != nullptr)
                ip->subscribe(packetReceivedFromLowerSignal, this);
    }

    void finish() override { files.clear(); }

  private:
    using cListener::finish;

    void receiveSignal(cComponent *source, simsignal_t signal, cObject *value, cObject * /*details*/) override
    {
        const auto *frame = dynamic_cast<const Packet *>(value);
        if (frame == nullptr || frame->hasTag<DecryptedInd>())
            return;
        const NetworkInterface *interface = signal == packetReceivedFromLowerSignal
                                                ? L3AddressResolver().interfaceTableOf(host)->getInterfaceById(
                                                      frame->getTag<InterfaceInd>()->getInterfaceId())
                                                : dynamic_cast<NetworkInterface *>(source->getParentModule());
        if (const ChunkPtr packet = interface != nullptr ? ipPacketIn(*frame) : nullptr)
            write(*interface, packet);
    }

    void write(const NetworkInterface& interface, const ChunkPtr& ipPacket)
    {
        Enter_Method_Silent();
        constexpr int NANOSECONDS = 9;
        PcapWriter& file = files[&interface];
        if (!file.isOpen()) {
            file.open(fileNameFor(interface).c_str(), std::numeric_limits<uint16_t>::max(), NANOSECONDS);
            file.setFlush(getEnvir()->isGUI()); // so that Wireshark can open it while the run is paused
        }
        const Packet bytes(nullptr, makeShared<BytesChunk>(bytesOf(ipPacket)));
        file.writePacket(simTime(), &bytes, b(0), b(0), DIRECTION_UNDEFINED, nullptr, LINKTYPE_RAW);
    }

    std::string fileNameFor(const NetworkInterface& interface) const
    {
        std::filesystem::path scalars =
            getEnvir()->getConfig()->getAsFilename(cConfigOption::get("output-scalar-file"));
        const std::string path = host->getFullPath();
        std::string name = path.substr(path.find('.') + 1);
        name.erase(std::remove_if(name.begin(), name.end(), [](char c) { return c == '[' || c == ']'; }), name.end());
        return scalars.replace_extension().string() + "-" + name + "-" + interface.getInterfaceName() + ".pcap";
    }

    cModule *host = nullptr;
    std::map<const NetworkInterface *, PcapWriter> files;
};

Define_Module(Capture);

} // namespace tunnelsim
