#pragma once

#include "tunnelsim/carrier/sctp/inet/IHostSctp.h"
#include "tunnelsim/carrier/sctp/inet/TunnelSctpAssociation.h"
#include "tunnelsim/common/HostLifecycle.h"
#include "tunnelsim/common/Shortcut.h"

namespace tunnelsim {

/// Creates the carriers' associations and hands them their packets. INET's listeners can only clone its own type.
class TunnelSctp : public WithShortcuts<sctp::Sctp>, public IHostSctp, public HostLifecycle {
  public:
    void checkParameters() override;
    int64_t receiveBufferBytes() const override { return par("arwnd"); }
    bool followsLinux() const override { return par("profile").stdstringValue() == "linux"; }
    protocol::PathSettings pathSettings() const override;
    TunnelSctpAssociation& createAssociation() override;
    bool listen(int port, Listener listener) override;

    // These three have nothing to do over IP.

    /// A client's association calls `connect` once its packets have a way to the server.
    virtual void whenReachable(TunnelSctpAssociation& /*association*/, const std::function<void()>& connect)
    {
        connect();
    }
    /// The MTU that takes the place of the interface's. It counts an IPv4 header, as INET does.
    virtual std::optional<int> mtuOf(const TunnelSctpAssociation& /*association*/) const { return std::nullopt; }
    virtual void onEnded(const TunnelSctpAssociation& /*association*/) {}

    void send(cMessage *message, const char *gateName, int gateIndex) override;
    using Sctp::send;

  protected:
    void handleMessage(cMessage *message) override;
    void onHostDown() override;
    /// The sender is null for a packet of no carrier's association.
    virtual void transmit(Packet *packet, const TunnelSctpAssociation *sender);

  private:
    void takeIcmpError(const Packet& error);
    TunnelSctpAssociation *associationFor(const sctp::SctpHeader& packet, const L3Address& source,
                                          const L3Address& destination);

    std::map<int, Listener> listenersByPort;
    bool checked = false;
};

} // namespace tunnelsim
