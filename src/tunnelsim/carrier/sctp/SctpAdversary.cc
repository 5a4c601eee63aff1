#include "tunnelsim/carrier/sctp/SctpChunks.h"
#include "tunnelsim/common/IpPackets.h"
#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/common/Timer.h"

#include <inet/networklayer/common/L3Tools.h>

namespace tunnelsim {

class SctpAdversary : public IpHook {
  protected:
    void initialize(int stage) override
    {
        IpHook::initialize(stage);
        if (stage != INITSTAGE_LOCAL)
            return;
        attack = choose<Attack>(par("attack"),
                                {{"none", Attack::None}, {"reorder", Attack::Reorder}, {"drop", Attack::Drop}});
        stream = intInRange(par("stream"), 0, 65534);
        every = intInRange(par("every"), 1);
        patience = doubleInRange(par("patience"), 0, 3600);
    }

    const char *objectionToIpv6() const override { return "the adversary knows only IPv4"; }

    void handleMessage(cMessage *timer) override { Timer::run(timer); }

    Result datagramForwardHook(Packet *packet) override
    {
        const sctp::SctpDataChunk *target = attack != Attack::None ? targetIn(*packet) : nullptr;
        if (target == nullptr)
            return ACCEPT;
        if (held != nullptr && sctpOf(*held)->getVTag() == sctpOf(*packet)->getVTag()) {
            swapNumbers(*held, *packet);
            releaseTimer.setAfter(0);
        }
        else if (held != nullptr || ++targets % every != 0)
            return ACCEPT;
        else if (attack == Attack::Drop)
            replaceByForwardTsn(*packet, *target);
        else {
            held = packet;
            releaseTimer.setAfter(patience);
            return QUEUE;
        }
        emit(registerSignal("attacked"), true);
        return ACCEPT;
    }

  private:
    enum class Attack { None, Reorder, Drop };

    static Ptr<const sctp::SctpHeader> sctpOf(const Packet& packet)
    {
        return packet.peekDataAt<sctp::SctpHeader>(packet.peekAtFront<Ipv4Header>()->getChunkLength());
    }

    static sctp::SctpDataChunk& dataOf(const sctp::SctpHeader& header)
    {
        return *static_cast<sctp::SctpDataChunk *>(header.peekFirstChunk());
    }

    const sctp::SctpDataChunk *targetIn(const Packet& packet)
    {
        const auto ip = packet.peekAtFront<Ipv4Header>();
        if (ip->getProtocolId() != IP_PROT_SCTP || ip->isFragment())
            return nullptr;
        const auto header = sctpOf(packet);
        if (header->getSctpChunksArraySize() != 1 || typeOf(*header->peekFirstChunk()) != SctpChunkType::Data)
            return nullptr;
        const sctp::SctpDataChunk& data = dataOf(*header);
        uint32_t& highest = highestTsnByTag[header->getVTag()];
        const bool isFresh = data.getTsn() > std::exchange(highest, std::max(highest, data.getTsn()));
        return isFresh && data.getSid() == stream && data.getBBit() && data.getEBit() && !data.getUBit() ? &data
                                                                                                         : nullptr;
    }

    static void swapNumbers(Packet& one, Packet& other)
    {
        const auto first = staticPtrCast<sctp::SctpHeader>(sctpOf(one)->dupShared());
        const auto second = staticPtrCast<sctp::SctpHeader>(sctpOf(other)->dupShared());
        dataOf(*first).setTsn(dataOf(*sctpOf(other)).getTsn());
        dataOf(*first).setSsn(dataOf(*sctpOf(other)).getSsn());
        dataOf(*second).setTsn(dataOf(*sctpOf(one)).getTsn());
        dataOf(*second).setSsn(dataOf(*sctpOf(one)).getSsn());
        replaceChunks(one, first, true);
        replaceChunks(other, second, true);
    }

    static void replaceByForwardTsn(Packet& packet, const sctp::SctpDataChunk& target)
    {
        const auto original = sctpOf(packet);
        const auto forged = makeShared<sctp::SctpHeader>();
        forged->setChunkLength(B(SCTP_COMMON_HEADER_BYTES));
        forged->setSrcPort(original->getSrcPort());
        forged->setDestPort(original->getDestPort());
        forged->setVTag(original->getVTag());
        forged->setChecksumMode(original->getChecksumMode());
        forged->setChecksumOk(true);
        forged->appendSctpChunks(makeForwardTsn({target.getTsn(), {{target.getSid(), target.getSsn()}}}));
        replaceChunks(packet, forged, false);
    }

    static void replaceChunks(Packet& packet, const Ptr<sctp::SctpHeader>& header, bool keepsTrailer)
    {
        packet.trim();
        const b oldLength = sctpOf(packet)->getChunkLength();
        const auto ip = removeNetworkProtocolHeader<Ipv4Header>(&packet);
        packet.eraseAtFront(keepsTrailer ? oldLength : packet.getDataLength());
        packet.insertAtFront(header);
        ip->setTotalLengthField(ip->getChunkLength() + packet.getDataLength());
        insertNetworkProtocolHeader(&packet, Protocol::ipv4, ip);
    }

    Attack attack = Attack::None;
    int64_t stream = 0;
    int64_t every = 0;
    simtime_t patience;

    std::map<uint32_t, uint32_t> highestTsnByTag;
    int64_t targets = 0;
    Packet *held = nullptr;
    Timer releaseTimer{*this, "release", [this] { reinject(std::exchange(held, nullptr)); }};
};

Define_Module(SctpAdversary);

} // namespace tunnelsim
