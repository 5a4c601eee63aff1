#pragma once

#include "tunnelsim/carrier/tcp/inet/TunnelTcp.h"
#include "tunnelsim/carrier/tcp/rules/RetryLimit.h"
#include "tunnelsim/carrier/tcp/rules/TcpSender.h"
#include "tunnelsim/common/IpTwins.h"

#include <inet/transportlayer/tcp/TcpConnection.h>

namespace tunnelsim {

/// INET's connection with its opening repaired: the segment size comes from the interface, the SYN follows the
/// profile's timer, and a listener forks connections of the right type. TunnelTcpConnection adds the data transfer.
class TcpLifecycle : public tcp::TcpConnection {
  public:
    using TcpConnection::initConnection;
    bool processTimer(cMessage *message) override;

  protected:
    void initConnection(TcpOpenCommand *command) override;
    tcp::TcpConnection *cloneListeningConnection() override;
    void sendSyn() override;
    void sendSynAck() override;
    void startSynRexmitTimer() override;
    void process_TIMEOUT_SYN_REXMIT(tcp::TcpEventCode& event) override;
    tcp::TcpEventCode processSegment1stThru8th(Packet *segment, const Ptr<const tcp::TcpHeader>& header) override;
    bool performStateTransition(const tcp::TcpEventCode& event) override;

    TunnelTcp& host() const { return *static_cast<TunnelTcp *>(tcpMain); }
    int headerBytes() const { return protocol::ipAndTcpBytes(versionOf(remoteAddr)); }
    /// What a segment holds in a packet of this length.
    int dataBytesWithin(int mtu) const;
    /// That of the interface through which the handshake left, as it is now.
    int interfaceMtu() const;
    bool isOpening() const;
    void noteHandshakeTimestamp(const tcp::TcpHeader& header);
    std::unique_ptr<protocol::TcpSender> makeSender() const;
    /// Whether segments wait in a queue of this host, as they do on a link but not on a TUN device.
    bool leavesThroughQueue() const { return interfaceHasQueue; }

  private:
    void prepareSyn();
    void repeatSyn();

    protocol::ControllerFactory controller;
    /// Empty with the `count` rule, which leaves the handshake to INET's timers.
    std::optional<protocol::HandshakeRetries> retries;
    int synsSent = 0;
    simtime_t synSentAt;
    /// It tells which of several SYNs was answered.
    std::optional<protocol::TimestampTick> echoedSynTime;
    /// Null if there was no route.
    NetworkInterface *interface = nullptr;
    bool interfaceHasQueue = false;
    bool interfaceTakesBursts = true;
};

} // namespace tunnelsim
