#pragma once

#include "tunnelsim/carrier/sctp/PartialReliability.h"
#include "tunnelsim/carrier/sctp/inet/InetSender.h"
#include "tunnelsim/carrier/sctp/rules/SendBufferLimit.h"
#include "tunnelsim/carrier/sctp/rules/SendMemory.h"

#include <set>
#include <unordered_map>

namespace tunnelsim {

/// An association's send buffer. It holds each message until its last fragment has left, lets the scheduler choose the
/// next one, and decides which messages to give up.
class SctpSender : private InetSender::ISource {
  public:
    SctpSender(TunnelSctpAssociation& association, SctpContext& context, InetPaths& inetPaths,
               InetRetransmissions& retransmissions, SctpPaths& paths);

    bool hasRoomFor(int priority) const;
    /// Takes the message whole, even beyond the buffer's limit. Nothing leaves before transmit().
    void enqueue(const ChunkPtr& data, const Delivery& delivery);
    /// Sends what the windows allow. A fast retransmission may exceed them once after each SACK.
    void transmit(bool afterSack);
    /// INET has assembled the packet.
    void onSending(Packet& packet) const;
    /// ICMP has reported the MTU of the path to an address. Returns whether packets are shorter from now on.
    bool onPacketTooBig(const L3Address& remote, int mtu);
    /// A SACK has been processed.
    void onSack() { memory.onAcknowledged(retransmissions.cumulativeAck()); }

    int64_t packetBytes() const { return fragmentBytes; }
    int64_t unsentBytes(int stream) const { return queues.unsentBytes(stream); }
    bool isEmpty() const { return output.bufferedBytes() == 0; }
    /// Whether the peer has acknowledged or skipped every message.
    bool isDry() const { return isEmpty() && reliability.isSettled(); }
    /// How many messages, from the first on, have all been acknowledged or given up.
    int64_t messagesAcknowledged() const;
    SenderState state() const;

  private:
    int64_t unsentBytes() const override { return queues.unsentBytes(); }
    std::optional<protocol::Fragment> nextFragment(const protocol::SendOpportunity& opportunity) const override;
    const std::shared_ptr<SctpMessage>& messageOf(const protocol::Fragment& fragment) const override;
    void onSent(const protocol::Fragment& fragment, uint32_t tsn) override;
    void onResent(const SctpMessage& message) override;

    int64_t fittingBytes() const;
    void giveUpExpired();
    void giveUp(SctpMessage& message);
    void preempt();
    void abandonPartlySent(SctpMessage& message);
    void tellBacklog();

    const SctpOptions& options;
    InetPaths& inetPaths;
    InetRetransmissions& retransmissions;
    SctpPaths& paths;
    int64_t fragmentBytes;
    protocol::StreamQueues queues;
    protocol::SendBufferLimit limit;
    protocol::SendMemory memory;
    PartialReliability reliability;
    InetSender output;

    /// The messages that have unsent fragments.
    std::unordered_map<uint64_t, std::shared_ptr<SctpMessage>> messagesByNumber;
    /// The numbers of those among them that have a lifetime, by its end.
    std::set<std::pair<simtime_t, uint64_t>> expiries;
    std::map<protocol::Lane, uint32_t> nextIds;
    uint64_t messagesWritten = 0;
    uint64_t writtenAtLastTransmit = 0;
    int64_t chunksResent = 0;
    bool hasHadLifetimes = false;
    bool wasAskedForQuickAcks = false;
};

} // namespace tunnelsim
