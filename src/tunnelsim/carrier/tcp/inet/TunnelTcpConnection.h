#pragma once

#include "tunnelsim/carrier/tcp/inet/IndexedReceiveQueue.h"
#include "tunnelsim/carrier/tcp/inet/IndexedSendQueue.h"
#include "tunnelsim/carrier/tcp/inet/ReceiveWindow.h"
#include "tunnelsim/carrier/tcp/inet/SegmentHeaders.h"
#include "tunnelsim/carrier/tcp/inet/TcpLifecycle.h"
#include "tunnelsim/carrier/tcp/rules/AckPolicy.h"
#include "tunnelsim/carrier/tcp/rules/KeepAlive.h"
#include "tunnelsim/carrier/tcp/rules/MarkEcho.h"
#include "tunnelsim/common/SendAccount.h"

namespace tunnelsim {

/// Drives the sender, the SACK reporter and the ACK policy of rules/ from INET's segments, commands and timers.
/// INET's applications use it through socket messages, and a TcpCarrier as an ITcpStream.
class TunnelTcpConnection : public WithHandovers<TcpLifecycle>, public ITcpStream {
  public:
    ~TunnelTcpConnection() override;

    void attach(IUser *newUser) override { user = newUser; }
    void setOptions(const protocol::WriterOptions& options) override { sender->setOptions(options); }
    void startKeepAlive() override;
    const protocol::SendBuffer& sendBuffer() const override { return sender->stream(); }
    SenderState senderState() const override;
    void write(const ChunkPtr& data) override;
    ChunkPtr read() override { return received().pop(); }
    void finishReading() override;
    bool isAtEndOfStream() override;

    void onPathMtu(int mtu);
    void onSegmentLeftHost();

    bool processTCPSegment(Packet *segment, const Ptr<const tcp::TcpHeader>& header, L3Address source,
                           L3Address destination) override;
    bool processTimer(cMessage *message) override;
    void sendAck() override;
    uint16_t updateRcvWnd() override;

  protected:
    void preDelete(cComponent *root) override;
    tcp::TcpEventCode process_RCV_SEGMENT(Packet *segment, const Ptr<const tcp::TcpHeader>& header, L3Address source,
                                          L3Address destination) override;
    void readHeaderOptions(const Ptr<const tcp::TcpHeader>& header) override;
    bool processAckInEstabEtc(Packet *segment, const Ptr<const tcp::TcpHeader>& header) override;
    void process_SEND(tcp::TcpEventCode& event, TcpCommand *command, cMessage *message) override;
    void process_READ_REQUEST(tcp::TcpEventCode& event, TcpCommand *command, cMessage *message) override;
    void process_CLOSE(tcp::TcpEventCode& event, TcpCommand *command, cMessage *message) override;

  private:
    void startTransfer();
    void noteArrival(const tcp::TcpHeader& header, int64_t payloadBytes, bool stored);
    void transmit();
    void emitEmptySegment(int64_t offset);
    void emitSegment(const protocol::TcpSender::Segment& planned);
    void handToIp(Packet *segment, const Ptr<tcp::TcpHeader>& header, bool isEct);
    const PacketSeries& seriesToIp(bool isEct);
    void scheduleTimer();
    /// Returns false if the peer is given up.
    bool checkOnSilentPeer();
    void onDecision(protocol::TcpSender::Decision decision);

    ReceiveWindow& receiveWindow();
    SegmentHeaders headers() { return SegmentHeaders(*state); }
    IndexedReceiveQueue& received() { return *static_cast<IndexedReceiveQueue *>(receiveQueue); }

    std::unique_ptr<protocol::TcpSender> sender;
    std::unique_ptr<protocol::AckPolicy> ackPolicy;
    std::optional<ReceiveWindow> offeredWindow;
    protocol::SackReporter sackReporter;
    protocol::MarkEcho markEcho;
    std::optional<protocol::KeepAlive> keepAlive;
    std::optional<PacketSeries> ectSegments;
    std::optional<PacketSeries> otherSegments;
    cMessage *timer = nullptr;
    cMessage *refill = nullptr;
    IUser *user = nullptr;

    int64_t retransmissions = 0;
    bool dontFragment = false;
    bool countsQueuedSegments = false;
    SendAccount queuedSegments{[this] { onSegmentLeftHost(); }};
};

} // namespace tunnelsim
