#include "tunnelsim/security/ssh/Ssh.h"

#include "tunnelsim/common/Parameters.h"

namespace tunnelsim {

Define_Module(Ssh);

namespace {

const simsignal_t HANDSHAKE_TIME_SIGNAL = cComponent::registerSignal("handshakeTime");
const simsignal_t REKEY_PAUSE_SIGNAL = cComponent::registerSignal("rekeyPause");
const simsignal_t DISCONNECTED_SIGNAL = cComponent::registerSignal("disconnected");
const simsignal_t CHANNELS_SIGNAL = cComponent::registerSignal("channels");
const simsignal_t CHANNEL_OPENED_SIGNAL = cComponent::registerSignal("channelOpened");
const simsignal_t CONTROL_BYTES_SIGNAL = cComponent::registerSignal("controlBytesSent");
const simsignal_t DATA_BYTES_SIGNAL = cComponent::registerSignal("dataBytesSent");
const simsignal_t WINDOW_DROP_SIGNAL = cComponent::registerSignal("windowDrop");
const simsignal_t DATA_STREAM_SIGNAL = cComponent::registerSignal("dataStream");
const simsignal_t TRANSIT_TIME_SIGNAL = cComponent::registerSignal("transitTime");
const simsignal_t DELAYED_SIGNAL = cComponent::registerSignal("delayed");
const simsignal_t DELAYED_TRANSIT_TIME_SIGNAL = cComponent::registerSignal("delayedTransitTime");

} // namespace

void Ssh::initialize(int stage)
{
    SimpleModule::initialize(stage);
    if (stage == INITSTAGE_LOCAL)
        WATCH(status);
    else if (stage == INITSTAGE_TRANSPORT_LAYER) {
        settings = SshSettings::read(*this, transportBelow(this).service());
        requireCosts();
    }
}

void Ssh::requireCosts()
{
    const protocol::ssh::TransportSettings& used = settings.transport;
    process = Work::ofProcess(*this);
    packetOperations = used.format.operations();
    for (const std::string& operation : packetOperations)
        process.require({operation}, par(operation == used.format.cipher->operation ? "cipher" : "mac"));
    for (const Algorithms& step :
         {used.keyExchange->toOffer(), used.keyExchange->toAnswer(), used.keyExchange->toFinish()})
        process.require(step, par("keyExchange"));
    process.require({used.hostKey->signing(), used.hostKey->verifying()}, par("hostKey"));
    process.require({used.userKey->signing(), used.userKey->verifying()}, par("userKey"));
}

void Ssh::spendOn(const protocol::ssh::Packet& packet) const
{
    if (packet.isProtected)
        process.compute(packetOperations, packet.wireBytes);
}

Service Ssh::service() const
{
    Service service;
    // Asked before this module has read its settings.
    if (par("keepBoundaries")) {
        const Service below = transportBelow(const_cast<Ssh *>(this)).service();
        const SshSettings read = SshSettings::read(*this, below);
        service.maxMessageBytes = service.maxWriteBytes = std::min(read.channel.window / 2, read.channel.maxPacket);
        service.writeLimitCause = "because with keepBoundaries a write must fit maxPacketSize and half of SSH's window";
        service.followsPathMtu = below.followsPathMtu;
    }
    return service;
}

IConnection& Ssh::connect(IConnection::IListener& listener)
{
    if (sessions.empty() || sessions.back().isEnding() || settings.channel.isTunnel)
        openSession(*this);
    return sessions.back().openChannel({}, listener);
}

void Ssh::listen(Acceptor newAcceptor)
{
    acceptor = std::move(newAcceptor);
    acceptSessions(*this);
}

IConnection::IListener *Ssh::onChannel(IChannel& channel, const Forward& forward)
{
    IConnection::IListener *listener =
        acceptor && forward.protocol == Forward::Protocol::None ? acceptor(channel) : nullptr;
    if (listener != nullptr)
        channel.confirm();
    return listener;
}

void Ssh::openSession(ISession::IListener& listener)
{
    SshSession& session = add(protocol::Role::Client, listener);
    session.join(transportBelow(this).connect(session));
}

void Ssh::acceptSessions(ISession::IListener& listener)
{
    transportBelow(this).listen([this, &listener](IConnection& below) {
        SshSession& session = add(protocol::Role::Server, listener);
        session.join(below);
        return &session;
    });
}

SshSession& Ssh::add(protocol::Role role, ISession::IListener& listener)
{
    status.follow([this] {
        return opp_stringf("%s\n%d channel%s", sessions.back().phase(), channels, channels == 1 ? "" : "s");
    });
    return sessions.emplace_back(*this, settings, role, listener);
}

void Ssh::remove(const SshSession& session, const std::string& failure)
{
    if (sessions.size() == 1)
        status = failure.empty() ? "closed" : failure;
    announce(*this, failure.empty() ? "SSH has disconnected" : "SSH has failed: " + failure);
    if (failure.empty())
        emit(DISCONNECTED_SIGNAL, true);
    sessions.remove_if([&](const SshSession& other) { return &other == &session; });
}

void Ssh::recordHandshake(simtime_t duration)
{
    announce(*this, "SSH is up");
    process.then([this, startedAt = simTime() - duration] { emit(HANDSHAKE_TIME_SIGNAL, simTime() - startedAt); });
}

void Ssh::recordRekey(simtime_t pause)
{
    announce(*this, "Re-keyed, after a pause of " + pause.ustr());
    emit(REKEY_PAUSE_SIGNAL, pause);
}

void Ssh::recordChannels(int change)
{
    emit(CHANNELS_SIGNAL, channels += change);
    if (change > 0)
        emit(CHANNEL_OPENED_SIGNAL, true);
}

void Ssh::recordWindowDrop()
{
    emit(WINDOW_DROP_SIGNAL, true);
}

void Ssh::recordSent(const SshPacket& packet, int stream)
{
    emit(packet.getData() ? DATA_BYTES_SIGNAL : CONTROL_BYTES_SIGNAL, packet.packet.wireBytes);
    if (packet.getData())
        emit(DATA_STREAM_SIGNAL, stream);
}

void Ssh::recordReceived(const SshPacket& packet)
{
    // Inside another security layer, no carrier has seen the packet.
    if (!packet.getData() || packet.firstSentAt == 0)
        return;
    const simtime_t transit = simTime() - packet.firstSentAt;
    emit(TRANSIT_TIME_SIGNAL, transit);
    emit(DELAYED_SIGNAL, packet.isDelayed());
    if (packet.isDelayed())
        emit(DELAYED_TRANSIT_TIME_SIGNAL, transit);
}

} // namespace tunnelsim
