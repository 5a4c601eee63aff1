#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/ITranslator.h"
#include "tunnelsim/common/IpParameters.h"
#include "tunnelsim/common/Schedule.h"
#include "tunnelsim/common/Status.h"
#include "tunnelsim/net/NatPacket.h"

#include <set>

namespace tunnelsim {

namespace {

const simsignal_t MAPPED_SIGNAL = cComponent::registerSignal("mapped");
const simsignal_t FILTERED_SIGNAL = cComponent::registerSignal("filtered");
const simsignal_t NAT_DOWN_SIGNAL = cComponent::registerSignal("linkDownTime");

protocol::Duration mappingTimeout(const cPar& parameter)
{
    const simtime_t timeout = positiveTimeParameter(parameter);
    return timeout == SIMTIME_MAX ? protocol::Duration::max() : toDuration(timeout);
}

} // namespace

class Nat : public IpHook, public ITranslator {
  public:
    std::optional<std::pair<L3Address, int>> insideOf(const L3Address& address, int port) const override
    {
        const auto mapped = address == publicAddress ? table->insideOf(port) : std::nullopt;
        if (!mapped)
            return std::nullopt;
        return std::pair(L3Address(Ipv4Address(mapped->address)), mapped->port);
    }

  protected:
    const char *objectionToIpv6() const override { return "a NAT translates only IPv4"; }

    void initialize(int stage) override
    {
        IpHook::initialize(stage);
        if (stage != INITSTAGE_APPLICATION_LAYER)
            return;
        inside = parsePrefix(par("inside"), par("inside"));
        pool = parsePrefix(par("pool"), par("pool"));
        if (~pool.netmask.getInt() < 7)
            refuse(par("pool"), "must have a prefix length of at most 29");
        if (par("idleTimeout").doubleValue() != -1)
            positiveTimeParameter(par("idleTimeout"));
        table.emplace(protocol::NatTimeouts{mappingTimeout(par("udpTimeout")), mappingTimeout(par("pingTimeout")),
                                            mappingTimeout(par("tcpTimeout")),
                                            mappingTimeout(par("tcpTransitoryTimeout"))});
        takeNextAddress();
        for (const ParameterEntry& entry : schedule.read({"downFor"})) {
            const simtime_t downFor = entry.has("downFor") ? entry.time("downFor") : SIMTIME_ZERO;
            schedule.add(entry.time("at"), [this] { disconnect(); });
            schedule.add(later(entry.time("at"), downFor), [this] { reconnect(); });
        }
        schedule.start();
        WATCH(publicAddress);
    }

    void handleMessage(cMessage *timer) override { Timer::run(timer); }

    Result datagramPreRoutingHook(Packet *packet) override { return translateIncoming(*packet); }
    // The router's own ICMP errors about a packet that it has already translated.
    Result datagramLocalOutHook(Packet *packet) override { return translateIncoming(*packet); }

    Result datagramPostRoutingHook(Packet *packet) override
    {
        const auto header = packet->peekAtFront<Ipv4Header>();
        const bool isFromInside = inside.contains(header->getSrcAddress());
        // The router's own error about a packet that it has let in would show the address inside.
        if (inside.contains(header->getDestAddress()) || (!isFromInside && header->getProtocolId() != IP_PROT_ICMP))
            return ACCEPT;
        NatPacket parts(packet->peekData());
        if (!parts.hasKnownProtocol() && untranslated.insert(header->getProtocolId()).second)
            announce(*this, "Dropping " + std::string(header->getProtocol()->getDescriptiveName()) +
                                ": only TCP, UDP and ICMP pass");
        const bool mayPass = outages == 0 && parts.hasKnownProtocol();
        if (!mayPass || !(translateErrorOut(parts) || (isFromInside && translateRequest(parts))))
            return isFromInside ? DROP : ACCEPT;
        parts.ip->setSrcAddress(publicAddress);
        parts.writeTo(*packet);
        return ACCEPT;
    }

  private:
    bool translateRequest(NatPacket& parts)
    {
        if (parts.isLaterFragment())
            return true;
        if (!parts.hasPorts() || parts.isPingReply())
            return false;
        const int64_t madeBefore = table->mappingsMade();
        const std::optional<int> port =
            table->translateOut(protocolTime(), parts.source(), parts.destination(), parts.tcpFlags());
        if (!port)
            return false;
        if (table->mappingsMade() > madeBefore) {
            const cContextSwitcher context(this);
            EV_INFO << "Mapping " << parts.ip->getSrcAddress() << ":" << parts.source().port << " to the public port "
                    << *port << "\n";
            emit(MAPPED_SIGNAL, true);
        }
        parts.setPort(true, *port);
        return true;
    }

    bool translateErrorOut(NatPacket& parts) const
    {
        return parts.editQuotation([&](NatPacket& quoted) {
            const std::optional<int> port =
                table->findPublicPort(protocolTime(), quoted.destination(), quoted.source());
            if (port) {
                quoted.ip->setDestAddress(publicAddress);
                quoted.setPort(false, *port);
            }
            return port.has_value();
        });
    }

    Result translateIncoming(Packet& packet)
    {
        const auto header = packet.peekAtFront<Ipv4Header>();
        if (!pool.contains(header->getDestAddress()))
            return ACCEPT;
        NatPacket parts(packet.peekData());
        const bool isForUs = outages == 0 && header->getDestAddress() == publicAddress && parts.hasKnownProtocol();
        if (!isForUs || !(translateErrorIn(parts) || translateReply(parts))) {
            const cContextSwitcher context(this);
            EV_INFO << "Dropping a packet from " << header->getSrcAddress() << ", because no mapping lets it in\n";
            emit(FILTERED_SIGNAL, true);
            return DROP;
        }
        parts.writeTo(packet);
        return ACCEPT;
    }

    bool translateReply(NatPacket& parts)
    {
        Fragmented& last = lastFragmented[parts.ip->getSrcAddress()];
        if (parts.isLaterFragment()) {
            parts.ip->setDestAddress(last.to);
            return last.id == parts.ip->getIdentification();
        }
        if (!parts.hasPorts())
            return false;
        const auto to = table->translateIn(protocolTime(), parts.destination().port, parts.source(), parts.tcpFlags());
        if (!to)
            return false;
        parts.ip->setDestAddress(Ipv4Address(to->address));
        parts.setPort(false, to->port);
        if (parts.ip->getMoreFragments())
            last = {parts.ip->getIdentification(), parts.ip->getDestAddress()};
        return true;
    }

    bool translateErrorIn(NatPacket& parts) const
    {
        return parts.editQuotation([&](NatPacket& quoted) {
            const auto to = table->findInside(protocolTime(), quoted.source().port, quoted.destination());
            if (to) {
                parts.ip->setDestAddress(Ipv4Address(to->address));
                quoted.ip->setSrcAddress(Ipv4Address(to->address));
                quoted.setPort(true, to->port);
            }
            return to.has_value();
        });
    }

    void disconnect()
    {
        announce(*this, "The line is down, and all mappings are lost");
        table->clear();
        if (outages++ == 0)
            downSince = simTime();
    }

    void reconnect()
    {
        takeNextAddress();
        announce(*this, "The public address is now " + publicAddress.str());
        if (--outages == 0)
            emit(NAT_DOWN_SIGNAL, simTime() - downSince);
    }

    void takeNextAddress() { publicAddress = pool.hostAfter(publicAddress); }

    struct Fragmented {
        int id = -1;
        Ipv4Address to;
    };

    Prefix inside;
    Prefix pool;
    Ipv4Address publicAddress;
    std::optional<protocol::NatTable> table;
    /// By source: where the fragments after the first go, which have no ports.
    std::map<Ipv4Address, Fragmented> lastFragmented;
    std::set<int> untranslated;
    Schedule schedule{*this};
    int outages = 0;
    simtime_t downSince;
};

Define_Module(Nat);

} // namespace tunnelsim
