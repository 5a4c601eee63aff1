#pragma once

#include "tunnelsim/security/ssh/rules/SshMessage.h"

#include <algorithm>
#include <vector>

namespace tunnelsim::protocol::ssh {

struct ChannelSettings {
    int64_t window = 2 << 20;
    /// The most data in one packet of a byte stream.
    int64_t maxPacket = 32768;
    /// Data carries a stream, an order flag and a protocol identifier (Seggelmann, figure 8.1).
    bool carriesSctp = false;
    /// Each piece of data is an IP packet, as in OpenSSH's tun@openssh.com.
    bool isTunnel = false;

    int64_t dataHeaderBytes() const { return 1 + 4 + stringBytes(0) + (carriesSctp ? 8 : 0); }
    /// What data takes in OpenSSH's buffers, which keep each packet of a tunnel behind its length.
    int64_t bufferedBytes(int64_t dataBytes) const { return isTunnel ? stringBytes(dataBytes) : dataBytes; }
};

/// One end of a channel: its opening, its two windows and its closing (RFC 4254, section 5).
///
/// Unreliable data takes no window, because the window of a lost message would never come back.
///
/// OpenSSH returns the window that data took in its buffer, but spends only the data's own length. A tunnel's window
/// therefore grows by four bytes with each packet.
class Channel {
  public:
    Channel(uint32_t id, const ChannelSettings& settings);

    /// The peer learns of it only from a later open() or confirm().
    void limitPackets(int64_t bytes) { settings.maxPacket = std::min(settings.maxPacket, bytes); }
    /// `targetBytes` is the length of the channel type and of the addresses in the request.
    void open(int64_t targetBytes);
    /// Answers the CHANNEL_OPEN that was received. abort() is the other answer.
    void confirm();
    /// Returns false if the peer has broken the rules.
    bool receive(const Message& message);

    /// How much reliable data may be sent now.
    int64_t sendWindow() const { return peerWindow; }
    /// The longest reliable message for which the peer's window is sure to open.
    int64_t maxMessageBytes() const { return peerFirstWindow / 2; }
    int64_t maxPacket() const;
    Message data(int64_t bytes, const Lane& lane);
    /// The reader has taken data that was received.
    void onConsumed(int64_t bytes, const Lane& lane);

    /// After the last data.
    void finish();
    void abort();
    std::vector<Message> takeOutput();

    bool isOpen() const { return opened; }
    /// The peer's EOF has arrived, and all before it has been consumed.
    bool isAtEnd() const { return consumedBytes == peerTotalBytes; }
    bool isAborted() const { return aborted; }
    bool isClosed() const { return sentClose && receivedClose; }

  private:
    void send(Message message);
    void closeIfDone();

    uint32_t id;
    ChannelSettings settings;
    std::vector<Message> output;

    uint32_t peerId = 0;
    int64_t peerMaxPacket = 0;
    int64_t peerFirstWindow = 0;
    int64_t peerWindow = 0;
    int64_t sentBytes = 0;

    int64_t window;
    int64_t consumedBytes = 0;
    int64_t uncreditedBytes = 0;
    int64_t peerTotalBytes = -1;

    bool owesAnswer = false;
    bool opened = false;
    bool sentEof = false;
    bool aborted = false;
    bool sentClose = false;
    bool receivedClose = false;
};

} // namespace tunnelsim::protocol::ssh
