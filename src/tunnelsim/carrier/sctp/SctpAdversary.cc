#include "tunnelsim/carrier/sctp/SctpChunks.h"
#include "tunnelsim/carrier/sctp/SctpSighting.h"
#include "tunnelsim/carrier/sctp/SctpTrailer_m.h"
#include "tunnelsim/common/IpPackets.h"
#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/common/Timer.h"
#include "tunnelsim/inspection/Elements.h"

#include <inet/networklayer/common/L3Tools.h>

namespace tunnelsim {

class SctpAdversary : public IpHook {
  protected:
    void initialize(int stage) override
    {
        IpHook::initialize(stage);
        if (stage != INITSTAGE_LOCAL)
            return;
        attack = choose<Attack>(
            par("attack"),
            {{"none", Attack::None}, {"reorder", Attack::Reorder}, {"drop", Attack::Drop}, {"abort", Attack::Abort}});
        stream = intInRange(par("stream"), 0, 65534);
        every = intInRange(par("every"), 1);
        patience = doubleInRange(par("patience"), 0, 3600);
    }

    const char *objectionToIpv6() const override { return "the adversary knows only IPv4"; }

    void handleMessage(cMessage *timer) override { Timer::run(timer); }

    Result datagramForwardHook(Packet *packet) override
    {
        read(*packet);
        if (attack == Attack::None || !showsSctp(*packet))
            return ACCEPT;
        if (attack == Attack::Abort) {
            // Only an INIT has no verification tag.
            if (sctpOf(*packet)->getVTag() != 0 && ++targets % every == 0) {
                replaceBy(*packet, makeAbort());
                emit(registerSignal("attacked"), true);
            }
            return ACCEPT;
        }
        const sctp::SctpDataChunk *target = targetIn(*packet);
        if (target == nullptr)
            return ACCEPT;
        if (held != nullptr && sctpOf(*held)->getVTag() == sctpOf(*packet)->getVTag()) {
            swapNumbers(*held, *packet);
            releaseTimer.setAfter(0);
        }
        else if (held != nullptr || ++targets % every != 0)
            return ACCEPT;
        else if (attack == Attack::Drop)
            replaceBy(*packet, makeForwardTsn({target->getTsn(), {{target->getSid(), target->getSsn()}}}));
        else {
            held = packet;
            releaseTimer.setAfter(patience);
            return QUEUE;
        }
        emit(registerSignal("attacked"), true);
        return ACCEPT;
    }

  private:
    enum class Attack { None, Reorder, Drop, Abort };

    void read(const Packet& packet)
    {
        const SctpSighting sighting = SctpSighting::of(packet.peekData());
        if (attack != Attack::None && sighting.dataHeaders.readable > 0 &&
            packet.peekAtFront<Ipv4Header>()->getProtocolId() != IP_PROT_SCTP)
            refuse(par("attack"),
                   "must be \"none\" where SCTP is readable inside a tunnel, because the adversary cannot "
                   "change it there, and the tunnel would seem to protect it");
        hasSeenPayload = hasSeenPayload || sighting.payloadBytes.all > 0;
        if (!hasSeenPayload)
            return;
        record(sighting.payloadBytes, "payloadPassed", "payloadRead");
        record(sighting.dataHeaders, "dataHeadersPassed", "dataHeadersRead");
        record(sighting.controlChunks, "controlChunksPassed", "controlChunksRead");
    }

    void record(const SctpSighting::Tally& tally, const char *passed, const char *readable)
    {
        if (tally.all == 0)
            return;
        emit(registerSignal(passed), tally.all);
        emit(registerSignal(readable), tally.readable);
    }

    static bool showsSctp(const Packet& packet)
    {
        const auto ip = packet.peekAtFront<Ipv4Header>();
        return ip->getProtocolId() == IP_PROT_SCTP && !ip->isFragment();
    }

    static bool hidesFirstChunk(const Packet& packet)
    {
        const auto *trailer = dynamic_cast<const SctpTrailer *>(elementsOf(packet.peekData()).back().get());
        return trailer != nullptr && trailer->hides(0);
    }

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
        const auto header = sctpOf(packet);
        if (header->getSctpChunksArraySize() != 1 || typeOf(*header->peekFirstChunk()) != SctpChunkType::Data ||
            hidesFirstChunk(packet))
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

    static sctp::SctpChunk *makeAbort()
    {
        constexpr int CHUNK_HEADER_BYTES = 4;
        auto *chunk = new sctp::SctpAbortChunk();
        chunk->setSctpChunkType(static_cast<uint8_t>(SctpChunkType::Abort));
        chunk->setByteLength(CHUNK_HEADER_BYTES);
        return chunk;
    }

    static void replaceBy(Packet& packet, sctp::SctpChunk *chunk)
    {
        const auto original = sctpOf(packet);
        const auto forged = makeShared<sctp::SctpHeader>();
        forged->setChunkLength(B(SCTP_COMMON_HEADER_BYTES));
        forged->setSrcPort(original->getSrcPort());
        forged->setDestPort(original->getDestPort());
        forged->setVTag(original->getVTag());
        forged->setChecksumMode(original->getChecksumMode());
        forged->setChecksumOk(true);
        forged->appendSctpChunks(chunk);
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
    bool hasSeenPayload = false;
    int64_t targets = 0;
    Packet *held = nullptr;
    Timer releaseTimer{*this, "release", [this] { reinject(std::exchange(held, nullptr)); }};
};

Define_Module(SctpAdversary);

} // namespace tunnelsim
