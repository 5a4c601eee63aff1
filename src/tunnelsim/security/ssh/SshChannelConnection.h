#pragma once

#include "tunnelsim/security/ssh/SshPacket_m.h"
#include "tunnelsim/security/ssh/SshSettings.h"
#include "tunnelsim/security/ssh/rules/SshChannel.h"

#include <deque>

namespace tunnelsim {

class SshSession;

/// Drives a Channel: holds what waits for the peer's window or for the reader, and is the reader's connection.
class SshChannelConnection : public IChannel {
  public:
    SshChannelConnection(SshSession& session, const SshSettings& settings, uint32_t id, Forward forward);

    bool isWritable() const override;
    void send(const ChunkPtr& data, const Delivery& delivery) override;
    bool isAllAcknowledged() const override { return allAcknowledged; }
    int64_t packetBytes() const override;
    SenderState senderState() const override;
    void setReceiving(bool enabled) override;
    void close() override;
    void abort() override;
    void confirm() override;

    // For the session.
    void setListener(IListener *newListener) { listener = newListener; }
    /// Asks the peer for the channel, once the session is open.
    void request();
    void receive(const SshPacket& packet);
    /// Gives the listener its news.
    void update(bool carrierIsDry);
    std::vector<protocol::ssh::Message> takeControl();
    /// The lane of the next data, if there is any and the window allows it.
    std::optional<protocol::ssh::Lane> nextLane() const;
    /// Null if a tunnel has dropped the packet, because it exceeds the rest of the window.
    Ptr<SshPacket> takeData();
    void onPacketBytesChanged();
    /// The last callback, unless it has been made.
    void end(const std::string& failure);

    bool isDone() const { return listener == nullptr && (state.isClosed() || !begun); }
    bool awaitsRequest() const { return !begun && !state.isAborted(); }

    const uint32_t id;
    const Forward forward;
    /// The carrier's stream for its stream 0, once the session has looked it up.
    std::optional<int> firstStream;

  private:
    struct Data {
        ChunkPtr bytes;
        protocol::ssh::Lane lane;
        uint32_t protocolId = 0;
    };

    void begin();
    void fitPackets();
    ChunkPtr takeBytes(int64_t length);
    void deliver();

    SshSession& session;
    const SshSettings& settings;
    const bool keepsBoundaries;
    protocol::ssh::Channel state;
    IListener *listener = nullptr;

    std::deque<Data> unsent;
    /// How much of the first has been sent.
    int64_t unsentOffset = 0;
    int64_t unsentTotal = 0;
    std::deque<Data> unread;
    int64_t unreadTotal = 0;

    bool begun = false;
    bool opened = false;
    bool receiving = true;
    bool awaitsRoom = false;
    bool allAcknowledged = true;
    bool closing = false;
    bool abortedHere = false;
    bool peerCloseReported = false;
};

/// The bytes that name a forward's kind and its two ends (RFC 4254, section 7; Seggelmann, figure 8.2).
int64_t channelOpenBytes(const Forward& forward, protocol::Role opener, bool isTunnel);
int64_t listenRequestBytes(const Forward& forward);

} // namespace tunnelsim
