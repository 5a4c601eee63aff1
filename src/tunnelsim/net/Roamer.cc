#include "tunnelsim/common/IpHeader.h"
#include "tunnelsim/common/IpPackets.h"
#include "tunnelsim/common/IpParameters.h"
#include "tunnelsim/common/Schedule.h"
#include "tunnelsim/common/Status.h"
#include "tunnelsim/net/RoamingRoutes.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/Simsignals.h>
#include <inet/networklayer/common/L3AddressTag_m.h>
#include <inet/networklayer/contract/IInterfaceTable.h>
#include <inet/networklayer/ipv4/IIpv4RoutingTable.h>
#include <inet/networklayer/ipv4/Ipv4InterfaceData.h>

#include <set>

namespace tunnelsim {

namespace {
const simsignal_t HANDOVER_SIGNAL = cComponent::registerSignal("handover");
const simsignal_t LINK_DOWN_SIGNAL = cComponent::registerSignal("linkDownTime");
} // namespace

class Roamer : public IpHook, private cListener {
  protected:
    void initialize(int stage) override
    {
        IpHook::initialize(stage);
        if (stage == INITSTAGE_ROUTING_PROTOCOLS) {
            findInterfaces();
            chooseRoute();
            WATCH(status);
            getModuleByPath(par("ipv4Module"))->subscribe(packetReceivedFromUpperSignal, this);
        }
        else if (stage == INITSTAGE_APPLICATION_LAYER)
            readSchedule();
    }

    void handleMessage(cMessage *timer) override { Timer::run(timer); }

    // On a real access network nobody answers for a former address. A gateway must not send such a packet back.
    Result datagramPreRoutingHook(Packet *packet) override
    {
        return isFormer(ipv4Of(headerOf(*packet).destination)) ? DROP : ACCEPT;
    }

    // A TCP or SCTP connection keeps its address. Linux then fails to send, whereas INET would stop the run.
    void receiveSignal(cComponent * /*source*/, simsignal_t /*signal*/, cObject *value, cObject * /*details*/) override
    {
        auto *packet = check_and_cast<Packet *>(value);
        const auto addresses = packet->findTag<L3AddressReq>();
        if (addresses != nullptr && isFormer(addresses->getSrcAddress().toIpv4()))
            packet->getTagForUpdate<L3AddressReq>()->setNonLocalSrcAddress(true);
    }

    Result datagramLocalOutHook(Packet *packet) override
    {
        return isFormer(ipv4Of(headerOf(*packet).source)) ? DROP : ACCEPT;
    }

  private:
    struct Access {
        std::string name;
        NetworkInterface *interface;
        /// With the address that it had last.
        Prefix subnet;
        std::array<cChannel *, 2> directions;
        bool works = true;
        bool believedUp = true;
        /// The latest entry that has begun, and the latest that the host has acted on.
        size_t begun = 0;
        size_t noticed = 0;
    };

    bool isFormer(const Ipv4Address& address) const
    {
        return std::any_of(accesses.begin(), accesses.end(), [&](const Access& access) {
            return access.subnet.contains(address) && address != access.interface->getIpv4Address();
        });
    }

    void findInterfaces()
    {
        cModule *host = getContainingNode(this);
        routes = L3AddressResolver().getIpv4RoutingTableOf(host);
        for (const std::string& name : cStringTokenizer(par("interfaces")).asVector()) {
            const std::string ppp = "ppp" + std::to_string(accesses.size());
            NetworkInterface *interface = L3AddressResolver().interfaceTableOf(host)->findInterfaceByName(ppp.c_str());
            if (interface == nullptr)
                refuse(par("interfaces"), "must name no more interfaces than the host has: there is no " + ppp);
            const Prefix subnet{interface->getIpv4Address(), interface->getIpv4Netmask()};
            accesses.push_back({name,
                                interface,
                                subnet,
                                {interface->getTxTransmissionChannel(), interface->getRxTransmissionChannel()}});
        }
        for (const Access& access : accesses)
            prepareRoutesForRoaming(*access.interface);
        preference = named(par("preference"));
        const std::vector<Access *> up = named(par("initiallyUp"));
        for (Access& access : accesses)
            if (!contains(up, &access)) {
                setWorking(access, false);
                setBelief(access, false);
            }
    }

    /// It keeps its last one if the subnet has no other.
    static Ipv4Address nextFreeAddress(const Prefix& subnet)
    {
        std::set<Ipv4Address> tried{subnet.address};
        for (Ipv4Address next = subnet.hostAfter(subnet.address); tried.insert(next).second;
             next = subnet.hostAfter(next))
            if (L3AddressResolver().findHostWithAddress(next) == nullptr)
                return next;
        return subnet.address;
    }

    Access *find(const std::string& name)
    {
        const auto found = std::find_if(accesses.begin(), accesses.end(), [&](auto& a) { return a.name == name; });
        return found != accesses.end() ? &*found : nullptr;
    }

    std::string unknown(const std::string& name) const
    {
        return "there is no interface \"" + name + "\", only " + par("interfaces").stdstringValue();
    }

    std::vector<Access *> named(const cPar& parameter)
    {
        std::vector<Access *> result;
        for (const std::string& name : cStringTokenizer(parameter.stringValue()).asVector())
            if (result.emplace_back(find(name)) == nullptr)
                refuse(parameter, unknown(name));
        return result;
    }

    void readSchedule()
    {
        if (inUse == nullptr && !par("startAfter").stdstringValue().empty())
            refuse(par("initiallyUp"), "must name an interface of `preference`, unless startAfter is \"\": the "
                                       "schedule waits for a session, and the session for a link");
        const simtime_t detectionDelay = timeParameter(par("detectionDelay"));
        size_t number = 0;
        for (const ParameterEntry& entry : schedule.read({"up", "down", "after"})) {
            const bool up = entry.has("up");
            if (up == entry.has("down"))
                entry.refuse("must have either `up` or `down`");
            const std::string name = entry.text(up ? "up" : "down");
            Access *access = find(name);
            if (access == nullptr)
                entry.refuse(unknown(name));
            const simtime_t delay = entry.has("after") ? entry.time("after") : detectionDelay;
            number++;
            schedule.add(entry.time("at"), [=] { begin(*access, number, up); });
            schedule.add(later(entry.time("at"), delay), [=] { notice(*access, number, up); });
        }
        schedule.start();
    }

    void begin(Access& access, size_t entry, bool up)
    {
        access.begun = entry;
        if (!up)
            setWorking(access, false);
        if (!up && &access == inUse && !downSince)
            downSince = simTime();
    }

    void notice(Access& access, size_t entry, bool up)
    {
        // Overtaken: the host knows of something later, or the link has gone again before it was joined.
        if (entry < (up ? access.begun : access.noticed))
            return;
        access.noticed = entry;
        if (up)
            setWorking(access, true);
        setBelief(access, up);
        const Ipv4Address before = source;
        chooseRoute();
        if (source != before)
            announce(*this, inUse != nullptr ? "Handover to " + inUse->name : "Offline");
        if (source != before && inUse != nullptr)
            emit(HANDOVER_SIGNAL, true);
        if (downSince && inUse != nullptr && inUse->works)
            emit(LINK_DOWN_SIGNAL, simTime() - *std::exchange(downSince, std::nullopt));
    }

    static void setWorking(Access& access, bool works)
    {
        access.works = works;
        for (cChannel *direction : access.directions)
            direction->par("down") = !works;
    }

    static void setBelief(Access& access, bool up)
    {
        access.believedUp = up;
        if (up)
            access.subnet.address = nextFreeAddress(access.subnet);
        access.interface->getProtocolDataForUpdate<Ipv4InterfaceData>()->setIPAddress(up ? access.subnet.address
                                                                                         : Ipv4Address());
    }

    void chooseRoute()
    {
        const auto best = std::find_if(preference.begin(), preference.end(), [](auto *a) { return a->believedUp; });
        inUse = best != preference.end() ? *best : nullptr;
        source = inUse != nullptr ? inUse->subnet.address : Ipv4Address();
        status = inUse != nullptr ? inUse->name + " " + source.str() : "offline";
        showUse(*this, inUse != nullptr ? inUse->interface : nullptr, "in use");
        while (Ipv4Route *old = routes->getDefaultRoute())
            routes->deleteRoute(old);
        if (inUse == nullptr)
            return;
        auto *route = new Ipv4Route();
        route->setInterface(inUse->interface);
        route->setSourceType(IRoute::MANUAL);
        routes->addRoute(route);
    }

    std::vector<Access> accesses;
    std::vector<Access *> preference;
    IIpv4RoutingTable *routes = nullptr;
    Schedule schedule{*this};
    Access *inUse = nullptr;
    Ipv4Address source;
    std::optional<simtime_t> downSince;
    Status status;
};

Define_Module(Roamer);

} // namespace tunnelsim
