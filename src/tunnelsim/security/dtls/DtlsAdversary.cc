#include "tunnelsim/common/IpPackets.h"
#include "tunnelsim/common/IpParameters.h"
#include "tunnelsim/common/Milestone.h"
#include "tunnelsim/security/dtls/DtlsChunks.h"

#include <inet/common/ProtocolTag_m.h>
#include <inet/networklayer/common/L3AddressTag_m.h>
#include <inet/networklayer/ipv4/Icmp.h>

#include <deque>

namespace tunnelsim {

namespace {
const simsignal_t FORGED_SIGNAL = cComponent::registerSignal("forged");

constexpr int64_t UDP_HEADER_BYTES = 8;
constexpr size_t MAX_KEPT = 10000;
} // namespace

class DtlsAdversary : public IpHook {
  public:
    ~DtlsAdversary() override { cancelAndDelete(timer); }

  protected:
    void initialize(int stage) override
    {
        IpHook::initialize(stage);
        if (stage != INITSTAGE_APPLICATION_LAYER)
            return;
        attack = choose<Attack>(par("attack"), {{"none", Attack::None},
                                                {"forged_source", Attack::ForgedSource},
                                                {"replay", Attack::Replay},
                                                {"guessed_id", Attack::GuessedId},
                                                {"forged_icmp", Attack::ForgedIcmp},
                                                {"hello_flood", Attack::HelloFlood}});
        victim = addressParameter(par("victimAddress")).toIpv4();
        serverPort = intInRange(par("serverPort"), 1, 65535);
        rate = doubleInRange(par("rate"), 0, 1e7);
        copiedShare = doubleInRange(par("copiedShare"), 0, 1);
        duration = doubleInRange(par("duration"), 0, 1e6);
        if (attack != Attack::None && rate > 0)
            scheduleAtStartTime(this, milestone, timer = new cMessage("attack"));
    }

    const char *objectionToIpv6() const override { return "the adversary knows only IPv4"; }

    /// It listens on the wire, and so after a NAT.
    int hookOrder() const override { return 100; }

    void handleMessage(cMessage *message) override
    {
        if (message != timer) {
            delete message;
            return;
        }
        endsAt = std::min(endsAt, simTime() + duration);
        mayCopy = simTime() < endsAt;
        if (simTime() >= endsAt)
            return;
        scheduleAfter(std::min(1 / rate, 1e6), timer);
        if (!seen.empty() && attack != Attack::ForgedSource)
            strike();
    }

    Result datagramPostRoutingHook(Packet *packet) override
    {
        const auto ip = packet->peekAtFront<Ipv4Header>();
        if (ip->getProtocolId() != IP_PROT_UDP || ip->isFragment() || ip->getSrcAddress() == victim)
            return ACCEPT;
        const ChunkPtr segment =
            packet->peekDataAt(ip->getChunkLength(), packet->getDataLength() - ip->getChunkLength());
        const Seen latest{simTime(), ip, segment};
        if (transportHeaderOf(segment)->getDestinationPort() != serverPort || latest.datagram() == nullptr)
            return ACCEPT;
        if (!firstSeen)
            firstSeen = latest;
        seen.push_back(latest);
        if (seen.size() > MAX_KEPT)
            seen.pop_front();
        if (attack == Attack::ForgedSource && mayCopy && dblrand() < copiedShare) {
            Enter_Method("copy");
            mayCopy = false;
            forge(Protocol::udp, victim, ip->getDestAddress(), segment);
        }
        return ACCEPT;
    }

  private:
    enum class Attack { None, ForgedSource, Replay, GuessedId, ForgedIcmp, HelloFlood };

    struct Seen {
        simtime_t at;
        Ptr<const Ipv4Header> ip;
        ChunkPtr segment;

        const DtlsDatagram *datagram() const
        {
            return wholeChunk<DtlsDatagram>(slice(segment, UDP_HEADER_BYTES, lengthOf(segment) - UDP_HEADER_BYTES));
        }
    };

    void strike()
    {
        const Ipv4Address server = seen.back().ip->getDestAddress();
        strikes++;
        if (attack == Attack::ForgedIcmp)
            forgeIcmp(seen.back(), strikes % 2 == 0);
        else if (attack == Attack::GuessedId)
            forge(Protocol::udp, victim, server, altered(seen.back(), [this](dtls::Record& record) {
                      record.connectionId = static_cast<uint32_t>(randomBits(*this));
                      record.sequenceNumber += 1000;
                      record.keys = randomBits(*this);
                  }));
        else if (attack == Attack::HelloFlood) {
            const ChunkPtr hello = altered(*firstSeen, [this](dtls::Record& record) {
                auto fields = record.fragment.fields ? *record.fragment.fields : dtls::HandshakeFields();
                fields.random = randomBits(*this);
                record.fragment.fields = std::make_shared<dtls::HandshakeFields>(fields);
            });
            forge(Protocol::udp, victim, server, withPort(hello, true, static_cast<int>(1024 + strikes % 64000)));
        }
        else {
            const auto isOld = [](const Seen& entry) { return entry.at <= simTime() - 1; };
            const auto old = std::partition_point(seen.begin(), seen.end(), isOld) - seen.begin();
            const Seen *chosen = old > 0 ? &seen[intrand(old)] : nullptr;
            if (chosen != nullptr && chosen->datagram()->records.front().epoch > 0)
                forge(Protocol::udp, victim, server, chosen->segment);
        }
    }

    template <typename Change> static ChunkPtr altered(const Seen& original, Change change)
    {
        dtls::Datagram datagram{{}, original.datagram()->records};
        std::for_each(datagram.records.begin(), datagram.records.end(), change);
        Packet segment("", slice(original.segment, 0, UDP_HEADER_BYTES));
        segment.insertAtBack(toChunk(datagram));
        return segment.peekData();
    }

    /// The error quotes a packet of the end that it goes to.
    void forgeIcmp(const Seen& original, bool toServer)
    {
        const auto ip = staticPtrCast<Ipv4Header>(original.ip->dupShared());
        ChunkPtr udp = slice(original.segment, 0, UDP_HEADER_BYTES);
        if (toServer) {
            ip->setSrcAddress(original.ip->getDestAddress());
            ip->setDestAddress(original.ip->getSrcAddress());
            const auto clientPort = static_cast<int>(transportHeaderOf(udp)->getSourcePort());
            udp = withPort(withPort(udp, true, static_cast<int>(serverPort)), false, clientPort);
        }
        Packet error("", udp);
        error.insertAtFront(ip);
        const auto icmp = makeShared<IcmpHeader>();
        icmp->setType(ICMP_DESTINATION_UNREACHABLE);
        icmp->setCode(ICMP_DU_PORT_UNREACHABLE);
        Icmp::insertChecksum(CHECKSUM_DECLARED_CORRECT, icmp, &error);
        error.insertAtFront(icmp);
        forge(Protocol::icmpv4, ip->getDestAddress(), ip->getSrcAddress(), error.peekData());
    }

    void forge(const Protocol& protocol, const Ipv4Address& source, const Ipv4Address& destination,
               const ChunkPtr& content)
    {
        auto *packet = new Packet("forged", content);
        packet->addTag<PacketProtocolTag>()->setProtocol(&protocol);
        packet->addTag<DispatchProtocolReq>()->setProtocol(&Protocol::ipv4);
        const auto addresses = packet->addTag<L3AddressReq>();
        addresses->setSrcAddress(source);
        addresses->setNonLocalSrcAddress(true);
        addresses->setDestAddress(destination);
        emit(FORGED_SIGNAL, IPv4_MIN_HEADER_LENGTH.get() + lengthOf(content));
        send(packet, "socketOut");
    }

    Attack attack = Attack::None;
    Ipv4Address victim;
    int64_t serverPort = 0;
    double rate = 0;
    double copiedShare = 0;
    simtime_t duration;

    Milestone milestone;
    cMessage *timer = nullptr;
    simtime_t endsAt = SIMTIME_MAX;
    bool mayCopy = false;
    int64_t strikes = 0;
    std::optional<Seen> firstSeen;
    std::deque<Seen> seen;
};

Define_Module(DtlsAdversary);

} // namespace tunnelsim
