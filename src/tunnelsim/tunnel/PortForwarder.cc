#include "tunnelsim/common/HostLifecycle.h"
#include "tunnelsim/common/Milestone.h"
#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/ledger/Ledger.h"
#include "tunnelsim/tunnel/ForwardList.h"
#include "tunnelsim/tunnel/Redial.h"
#include "tunnelsim/tunnel/Relay.h"

#include <inet/common/SimpleModule.h>

#include <list>

namespace tunnelsim {

namespace {

const simsignal_t SESSION_FAILED_SIGNAL = cComponent::registerSignal("failed");
const simsignal_t REFUSED_SIGNAL = cComponent::registerSignal("refused");

} // namespace

class PortForwarder : public SimpleModule, public HostLifecycle, private ISession::IListener {
  public:
    ~PortForwarder() override { cancelAndDelete(startTimer); }

  protected:
    int numInitStages() const override { return NUM_INIT_STAGES; }

    void initialize(int stage) override
    {
        SimpleModule::initialize(stage);
        if (stage != INITSTAGE_APPLICATION_LAYER)
            return;
        isClient = par("role").stdstringValue() == "client";
        udpIdleTimeout = positiveTimeParameter(par("udpIdleTimeout"));
        maxUdpChannels = intInRange(par("maxUdpChannels"), 1);
        localForwards = clientsForwards(par("localForwards"));
        remoteForwards = clientsForwards(par("remoteForwards"));
        record = &Ledger::get().addTunnelEnd(*this, true);
        record->senderState = [this] {
            return latest != nullptr ? latest->senderState() : SenderState{SendLimit::Down};
        };
        redial.emplace(*this, [this] { connect(); });
        auto& ssh = transportBelow<IForwarding>(this);
        if (isClient)
            scheduleAtStartTime(this, milestone, startTimer = new cMessage("start"));
        else
            ssh.acceptSessions(*this);
        WATCH(connections);
    }

    void handleMessage(cMessage *message) override
    {
        if (Timer::run(message))
            return;
        record->onStarted();
        if (!isHostDown)
            connect();
    }

    void onHostDown() override
    {
        isHostDown = true;
        redial->reset();
    }

    void onHostUp() override
    {
        isHostDown = false;
        if (isClient && record->startedAt && !startTimer->isScheduled())
            scheduleAt(simTime(), startTimer);
    }

  private:
    /// A port that is listened on. It outlives its session, and then refuses.
    struct Entrance {
        Forward forward;
        ISession *session = nullptr;
    };

    std::vector<Forward> clientsForwards(const cPar& parameter)
    {
        std::vector<Forward> forwards = readForwards(parameter);
        if (!isClient && !forwards.empty())
            refuse(parameter, "must be empty on a server: the client asks for forwards in both directions");
        for (const Forward& forward : forwards)
            carrierOf(forward).service(); // refuses a host that lacks the protocol
        return forwards;
    }

    ISockets& carrierOf(const Forward& forward) { return transportBelow<ISockets>(this, nameOf(forward.protocol)); }

    void connect()
    {
        forwardsGranted = 0;
        transportBelow<IForwarding>(this).openSession(*this);
    }

    void onSessionOpened(ISession& session) override
    {
        latest = &session;
        for (const Forward& forward : localForwards)
            listen(session, forward);
        for (const Forward& forward : remoteForwards)
            session.requestListening(forward);
        if (isClient && remoteForwards.empty())
            onReady();
    }

    void onReady()
    {
        EV_INFO << "The session is up, and its ports are forwarded.\n";
        record->onUp();
        redial->onOpened();
        emit(readySignal(), true);
    }

    bool onListenRequest(ISession& session, const Forward& forward) override { return listen(session, forward); }

    void onListenAnswer(const Forward& forward, bool granted) override
    {
        // The server may not have noticed yet that the earlier session is gone. ssh only warns.
        if (!granted && record->openedAt)
            EV_WARN << "The server's port " << forward.port << " is not forwarded, because it is still taken.\n";
        else if (!granted)
            throw cRuntimeError(this,
                                "remoteForwards: the server does not forward its %s port %d: it is taken, or "
                                "the server has no PortForwarder",
                                nameOf(forward.protocol), forward.port);
        if (++forwardsGranted == remoteForwards.size())
            onReady();
    }

    void onSessionClosed(ISession& session, const std::string& failure) override
    {
        for (auto& [port, entrance] : entrances)
            if (entrance.session == &session)
                entrance.session = nullptr;
        latest = latest == &session ? nullptr : latest;
        if (!isHostDown)
            redial->onEnded();
        if (!failure.empty()) {
            record->onFailed(failure);
            EV_WARN << "The session failed: " << failure << "\n";
            emit(SESSION_FAILED_SIGNAL, true);
        }
    }

    bool listen(ISession& session, const Forward& forward)
    {
        const auto [entry, isNew] = entrances.try_emplace({forward.protocol, forward.port});
        Entrance& entrance = entry->second;
        if (entrance.session != nullptr)
            return false;
        entrance = {forward, &session};
        if (isNew)
            carrierOf(forward).listenOn(
                forward.port, [this, &entrance](IConnection& connection) { return accept(entrance, connection); });
        return true;
    }

    IConnection::IListener *accept(const Entrance& entrance, IConnection& connection)
    {
        const bool isUdp = entrance.forward.protocol == Forward::Protocol::Udp;
        if (entrance.session == nullptr || (isUdp && udpChannels == maxUdpChannels)) {
            EV_INFO << "A connection to the forwarded port " << entrance.forward.port << " is refused, because "
                    << (entrance.session == nullptr ? "the session has ended" : "maxUdpChannels are in use") << ".\n";
            emit(REFUSED_SIGNAL, true);
            return nullptr;
        }
        Relay& relay = addRelay(entrance.forward, isUdp);
        relay.socket.attach(connection);
        relay.channel.attach(entrance.session->openChannel(entrance.forward, relay.channel));
        if (isUdp)
            relay.closeWhenIdleFor(udpIdleTimeout);
        return &relay.socket;
    }

    IConnection::IListener *onChannel(IChannel& channel, const Forward& forward) override
    {
        if (forward.protocol == Forward::Protocol::None)
            return nullptr;
        Relay& relay = addRelay(forward, false);
        relay.answer(channel);
        relay.channel.attach(channel);
        relay.socket.attach(carrierOf(forward).connectTo(forward.destination, relay.socket));
        return &relay.channel;
    }

    Relay& addRelay(const Forward& forward, bool isLimited)
    {
        connections++;
        udpChannels += isLimited ? 1 : 0;
        return relays.emplace_back(*this, forward, [this, isLimited](const Relay& done) {
            connections--;
            udpChannels -= isLimited ? 1 : 0;
            relays.remove_if([&](const Relay& relay) { return &relay == &done; });
        });
    }

    bool isClient = false;
    simtime_t udpIdleTimeout;
    int64_t maxUdpChannels = 0;
    std::vector<Forward> localForwards;
    std::vector<Forward> remoteForwards;

    TunnelEnd *record = nullptr;
    const ISession *latest = nullptr;
    std::optional<Redial> redial;
    bool isHostDown = false;
    Milestone milestone;
    cMessage *startTimer = nullptr;
    size_t forwardsGranted = 0;
    std::map<std::pair<Forward::Protocol, int>, Entrance> entrances;
    std::list<Relay> relays;
    int64_t udpChannels = 0;
    int connections = 0;
};

Define_Module(PortForwarder);

} // namespace tunnelsim
