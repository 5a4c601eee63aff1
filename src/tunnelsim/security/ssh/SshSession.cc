#include "tunnelsim/security/ssh/SshSession.h"

#include "tunnelsim/security/ssh/Ssh.h"

namespace tunnelsim {

namespace ssh = protocol::ssh;

SshSession::SshSession(Ssh& module, const SshSettings& settings, protocol::Role role, ISession::IListener& listener)
    : role(role), module(module), settings(settings), listener(listener), transport(role, settings.transport),
      streams(settings.streams), reader(module, "SSH"), updateTimer(module, "update", [this] { update(); }),
      rekeyTimer(module, "rekey", [this] { onRekeyDue(); }), idleTimer(module, "idle", [this] { onIdle(); })
{
}

void SshSession::onRekeyDue()
{
    EV_INFO << "Starting a key exchange, because rekeyInterval has passed\n";
    transport.rekey();
    update();
}

void SshSession::onIdle()
{
    EV_INFO << "Disconnecting, because no channel has been open for idleTimeout\n";
    ending = true;
    update();
}

cSimpleModule& SshSession::owner() const
{
    return module;
}

IConnection& SshSession::openChannel(const Forward& forward, IConnection::IListener& channelListener)
{
    SshChannelConnection& channel = addChannel(forward);
    channel.setListener(&channelListener);
    updateSoon();
    return channel;
}

SshChannelConnection& SshSession::addChannel(const Forward& forward)
{
    const uint32_t id = nextChannelId++;
    idleTimer.cancel();
    module.recordChannels(+1);
    return *channels.emplace_back(std::make_unique<SshChannelConnection>(*this, settings, id, forward));
}

SshChannelConnection *SshSession::findChannel(uint32_t id) const
{
    const auto found =
        std::partition_point(channels.begin(), channels.end(), [id](const auto& channel) { return channel->id < id; });
    return found != channels.end() && (*found)->id == id ? found->get() : nullptr;
}

void SshSession::requestListening(const Forward& forward)
{
    unansweredRequests.push_back(forward);
    queue({ssh::Type::GlobalRequest, listenRequestBytes(forward)}, {}, &forward);
    updateSoon();
}

SenderState SshSession::senderState() const
{
    SenderState busiest = carrierState();
    for (const auto& channel : channels)
        if (const SenderState state = channel->senderState(); state.unsentBytes >= busiest.unsentBytes)
            busiest = state;
    return busiest;
}

// From below

void SshSession::onOpened()
{
    connected = true;
    pausedAt = simTime();
    update();
}

void SshSession::onReceived(const ChunkPtr& data, const Delivery& /*delivery*/)
{
    reader.read(data, [&](const SshPacket& packet) {
        onPacket(packet);
        update();
    });
}

void SshSession::onPacket(const SshPacket& packet)
{
    if (packet.packet.message.type == ssh::Type::KexInit && packet.settings.proposal() != settings.transport.proposal())
        throw cRuntimeError(&module, "SSH failed: this end offers %s, and the peer %s",
                            settings.transport.proposal().c_str(), packet.settings.proposal().c_str());
    module.spendOn(packet.packet);
    if (transport.receive(packet.packet))
        onConnectionMessage(packet);
    // Nothing in the network alters a packet, so this is a fault of the model, not a result.
    if (!transport.failure().empty())
        throw cRuntimeError(&module, "SSH failed: %s", transport.failure().c_str());
}

void SshSession::onConnectionMessage(const SshPacket& packet)
{
    const ssh::Message& message = packet.packet.message;
    module.recordReceived(packet);
    if (message.type == ssh::Type::GlobalRequest) {
        const bool granted = listener.onListenRequest(*this, *packet.forward);
        queue({granted ? ssh::Type::RequestSuccess : ssh::Type::RequestFailure, 1}, {});
    }
    else if (message.type == ssh::Type::RequestSuccess || message.type == ssh::Type::RequestFailure) {
        const Forward forward = unansweredRequests.front();
        unansweredRequests.pop_front();
        listener.onListenAnswer(forward, message.type == ssh::Type::RequestSuccess);
    }
    else if (message.type == ssh::Type::ChannelOpen) {
        SshChannelConnection& channel = addChannel(*packet.forward);
        channel.receive(packet);
        // sshd switches Nagle's rule off only when it starts a command.
        if (settings.setsNoDelay && channel.forward.protocol == Forward::Protocol::None && !settings.channel.isTunnel)
            below->setNoDelay();
        IConnection::IListener *channelListener = ending ? nullptr : listener.onChannel(channel, channel.forward);
        channel.setListener(channelListener);
        if (channelListener == nullptr)
            channel.abort();
    }
    else if (SshChannelConnection *channel = findChannel(message.recipientChannel))
        channel->receive(packet);
}

void SshSession::onPacketBytesChanged()
{
    for (size_t index = 0; index < channels.size(); index++) // NOLINT(modernize-loop-convert)
        channels[index]->onPacketBytesChanged();
}

void SshSession::onPeerClosed()
{
    if (!transport.isDisconnected())
        below->abort();
}

void SshSession::onClosed(const std::string& carrierFailure)
{
    ending = updating = true;
    const std::string failure = transport.isDisconnected() ? "" : carrierFailure;
    for (size_t index = 0; index < channels.size(); index++) { // NOLINT(modernize-loop-convert)
        channels[index]->end(failure.empty() ? "SSH disconnected" : failure);
        module.recordChannels(-1);
    }
    listener.onSessionClosed(*this, failure);
    module.remove(*this, failure);
}

// Acting on what has changed

void SshSession::updateSoon()
{
    if (updating)
        updateAgain = true;
    else
        updateTimer.setNoLaterThan(simTime());
}

void SshSession::update()
{
    updating = true;
    do {
        updateAgain = false;
        for (size_t index = 0; index < channels.size(); index++) // NOLINT(modernize-loop-convert)
            channels[index]->update(below->isAllAcknowledged());
        followTransport();
        collectControl();
        sendData();
        updateAgain = transport.answerWaitingKexInit() || updateAgain;
        removeDoneChannels();
    } while (updateAgain);
    updating = false;
    updateTimer.cancel();
}

void SshSession::followTransport()
{
    if (!connected || carrierClosing)
        return;
    if (ending && waiting.empty())
        transport.disconnect();
    writeTransportOutput();
    if (below->isAllAcknowledged()) {
        transport.onSenderDry();
        writeTransportOutput();
    }

    if (transport.isDisconnected()) {
        ending = carrierClosing = true;
        below->close();
    }
    else if (!transport.isOpen())
        pausedAt = pausedAt.value_or(simTime());
    else if (pausedAt) {
        const simtime_t pause = simTime() - *std::exchange(pausedAt, std::nullopt);
        rekeyTimer.setAfter(settings.rekeyInterval);
        if (std::exchange(opened, true))
            module.recordRekey(pause);
        else {
            if (settings.setsNoDelay && role == protocol::Role::Client)
                below->setNoDelay();
            module.recordHandshake(pause);
            listener.onSessionOpened(*this);
        }
    }
}

void SshSession::writeTransportOutput()
{
    module.work().compute(transport.takeOperations());
    for (const ssh::Packet& packet : transport.takeOutput()) {
        const auto chunk = makeShared<SshPacket>();
        chunk->packet = packet;
        write(chunk, {});
    }
}

void SshSession::collectControl()
{
    for (const auto& channel : channels) {
        if (opened && !ending && channel->awaitsRequest())
            channel->request();
        for (const ssh::Message& message : channel->takeControl()) {
            const bool isOpen = message.type == ssh::Type::ChannelOpen;
            queue(message, ssh::isInChannel(message.type) ? deliveryOf(*channel, {}) : Delivery{},
                  isOpen ? &channel->forward : nullptr);
            updateAgain = updateAgain || message.type == ssh::Type::ChannelClose;
        }
    }
}

void SshSession::queue(const ssh::Message& message, const Delivery& delivery, const Forward *forward)
{
    const auto packet = makeShared<SshPacket>();
    packet->packet.message = message;
    if (forward != nullptr)
        packet->forward = std::make_shared<Forward>(*forward);
    waiting.push_back({packet, delivery});
}

// Data goes to the shortest of the carrier's queues, so that its scheduler has a choice. Equals take turns.
void SshSession::sendData()
{
    while (transport.isOpen()) {
        if (waiting.empty()) {
            SshChannelConnection *best = nullptr;
            Delivery bestDelivery;
            std::pair<int64_t, uint32_t> bestRank;
            for (const auto& channel : channels) {
                const std::optional<ssh::Lane> lane = channel->nextLane();
                if (!lane)
                    continue;
                const Delivery delivery = deliveryOf(*channel, *lane);
                const std::pair rank(below->unsentBytes(delivery.stream), channel->id - nextTurn);
                if ((best == nullptr || rank < bestRank) && below->hasRoomFor(delivery))
                    std::tie(best, bestDelivery, bestRank) = std::tuple(channel.get(), delivery, rank);
            }
            if (best == nullptr)
                return;
            nextTurn = best->id + 1;
            const Ptr<SshPacket> packet = best->takeData();
            if (packet == nullptr) {
                module.recordWindowDrop();
                updateAgain = true;
                continue;
            }
            waiting.push_back({packet, bestDelivery});
        }
        const Outgoing next = std::move(waiting.front());
        waiting.pop_front();
        next.packet->packet = transport.seal(next.packet->packet.message);
        write(next.packet, next.delivery);
        // A channel may have room or be due to end, or new keys may be due.
        updateAgain = true;
    }
}

Delivery SshSession::deliveryOf(SshChannelConnection& channel, const ssh::Lane& lane)
{
    if (!settings.transport.format.reorderable)
        return {};
    Delivery delivery = channel.forward.delivery;
    if (lane.stream == 0 && !channel.firstStream)
        channel.firstStream = streams.streamFor(channel.id, 0);
    delivery.stream = lane.stream == 0 ? *channel.firstStream : streams.streamFor(channel.id, lane.stream);
    delivery.ordered = lane.ordered;
    if (lane.reliable)
        delivery.makeReliable();
    return delivery;
}

void SshSession::write(const Ptr<SshPacket>& packet, const Delivery& delivery)
{
    packet->setChunkLength(B(packet->packet.wireBytes));
    packet->settings = settings.transport;
    packet->markImmutable();
    module.recordSent(*packet, delivery.stream);
    module.spendOn(packet->packet);
    below->send(packet, delivery);
}

void SshSession::removeDoneChannels()
{
    for (auto channel = channels.begin(); channel != channels.end();) {
        if (!(*channel)->isDone()) {
            ++channel;
            continue;
        }
        streams.release((*channel)->id);
        channel = channels.erase(channel);
        module.recordChannels(-1);
        if (channels.empty() && role == protocol::Role::Client)
            idleTimer.setAfter(settings.idleTimeout);
    }
    if (settings.weighted)
        below->setFlows(static_cast<int>(channels.size()));
}

} // namespace tunnelsim
