#pragma once

#include "tunnelsim/contract/LayerConnection.h"

namespace tunnelsim {

class SecurityLayer;

/// A security layer's connection that runs on one connection of the carrier. As it stands it has no handshake, and
/// opens, pauses, closes and fails with that connection. A protocol adds send() and onReceived(), and overrides what it
/// does differently. One that keeps the carrier's streams also passes on hasRoomFor(), unsentBytes() and setFlows().
class StackedConnection : public LayerConnection, public IConnection::IListener {
  public:
    /// What the module shows in Qtenv.
    virtual std::string phase() const { return hasOpened() ? "open" : "connecting"; }

    bool isWritable() const override { return LayerConnection::isWritable() && below->isWritable(); }
    bool isAllAcknowledged() const override { return below->isAllAcknowledged(); }
    int64_t packetBytes() const override { return below->packetBytes(); }
    SenderState senderState() const override;
    void setNoDelay() override { below->setNoDelay(); }
    void setReceiving(bool enabled) override;

    /// The carrier is ready. A protocol with a handshake starts it here, and calls open() when it is complete.
    void onOpened() override { open(); }
    void onWritable() override;
    void onPacketBytesChanged() override;
    void onAllAcknowledged() override;
    void onPeerClosed() override;
    void onClosed(const std::string& carrierFailure) final;

  protected:
    explicit StackedConnection(SecurityLayer& layer);

    void sendClose() override { below->close(); }
    void discard() override { below->abort(); }
    /// Gives the connection to the layer above, or aborts it if that layer refuses it. A second call does nothing.
    void open();

    /// It is set just after the constructor has run.
    IConnection *below = nullptr;

  private:
    friend class SecurityLayer;

    SecurityLayer& layer;
};

} // namespace tunnelsim
