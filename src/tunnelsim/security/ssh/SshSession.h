#pragma once

#include "tunnelsim/common/Timer.h"
#include "tunnelsim/contract/RecordReader.h"
#include "tunnelsim/security/ssh/SshChannelConnection.h"
#include "tunnelsim/security/ssh/rules/StreamMap.h"

namespace tunnelsim {

class Ssh;

/// Drives a Transport: listens to the connection below, and multiplexes the channels onto it.
class SshSession : public ISession, public IConnection::IListener {
  public:
    SshSession(Ssh& module, const SshSettings& settings, protocol::Role role, ISession::IListener& listener);

    void join(IConnection& connection) { below = &connection; }
    bool isEnding() const { return ending; }
    const char *phase() const { return transport.phaseName(); }

    IConnection& openChannel(const Forward& forward, IConnection::IListener& channelListener) override;
    void requestListening(const Forward& forward) override;
    SenderState senderState() const override;

    void onOpened() override;
    void onReceived(const ChunkPtr& data, const Delivery& delivery) override;
    void onWritable() override { update(); }
    void onPacketBytesChanged() override;
    void onAllAcknowledged() override { update(); }
    void onPeerClosed() override;
    void onClosed(const std::string& carrierFailure) override;

    // For the channels.
    void updateSoon();
    bool hasWorkToDo() const { return updateAgain; }
    int64_t packetBytes() const { return below->packetBytes(); }
    cSimpleModule& owner() const;
    SenderState carrierState() const { return below->senderState(); }
    void abort() { below->abort(); }

    const protocol::Role role;

  private:
    /// A message of the connection protocol that waits for the transport layer.
    struct Outgoing {
        Ptr<SshPacket> packet;
        Delivery delivery;
    };

    void onPacket(const SshPacket& packet);
    void onConnectionMessage(const SshPacket& packet);
    SshChannelConnection& addChannel(const Forward& forward);
    SshChannelConnection *findChannel(uint32_t id) const;

    void update();
    void followTransport();
    void collectControl();
    void sendData();
    void removeDoneChannels();
    void queue(const protocol::ssh::Message& message, const Delivery& delivery, const Forward *forward = nullptr);
    Delivery deliveryOf(SshChannelConnection& channel, const protocol::ssh::Lane& lane);
    void write(const Ptr<SshPacket>& packet, const Delivery& delivery);
    void writeTransportOutput();
    void onRekeyDue();
    void onIdle();

    Ssh& module;
    const SshSettings& settings;
    ISession::IListener& listener;
    IConnection *below = nullptr;
    protocol::ssh::Transport transport;
    protocol::ssh::StreamMap streams;

    /// In the order of their numbers. Each packet visits all, and a listener may add one meanwhile.
    std::vector<std::unique_ptr<SshChannelConnection>> channels;
    /// Numbers are not used again, so a straggler finds no other channel.
    uint32_t nextChannelId = 0;
    uint32_t nextTurn = 0;
    std::deque<Outgoing> waiting;
    std::deque<Forward> unansweredRequests;

    RecordReader<SshPacket> reader;
    /// Since when the transport layer has taken no channel data.
    std::optional<simtime_t> pausedAt;
    bool connected = false;
    bool opened = false;
    bool ending = false;
    bool carrierClosing = false;
    bool updating = false;
    bool updateAgain = false;

    Timer updateTimer;
    Timer rekeyTimer;
    Timer idleTimer;
};

} // namespace tunnelsim
