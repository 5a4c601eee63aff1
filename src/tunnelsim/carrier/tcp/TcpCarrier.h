#pragma once

#include "tunnelsim/carrier/Carrier.h"
#include "tunnelsim/carrier/SharedPort.h"
#include "tunnelsim/carrier/tcp/TcpCarrierConnection.h"
#include "tunnelsim/common/HostLifecycle.h"

#include <map>

namespace tunnelsim {

class TcpCarrier : public Carrier, public HostLifecycle {
  public:
    Service service() const override;
    IConnection& connectTo(const Destination& destination, IConnection::IListener& listener) override;
    void listenOn(int port, Acceptor acceptor) override;

  protected:
    void initialize(int stage) override;
    void handleMessage(cMessage *message) override;
    void onHostDown() override;
    void onHostUp() override;

  private:
    struct Listener {
        TcpCarrier *carrier;
        int port;
        Acceptor acceptor;
        SharedPort<Listener> *shared = nullptr;
    };

    TcpCarrierConnection& add(std::unique_ptr<TcpSocket> socket);
    void prepareToOpen(TcpSocket& socket);
    void openSocket(Listener& listener);
    void onOffer(const Listener& holder, TcpAvailableInfo *offer);
    /// An empty acceptor refuses.
    void accept(const Acceptor& acceptor, TcpAvailableInfo *offer);

    IHostTcp *tcp = nullptr;
    /// Empty for the host's.
    protocol::ControllerFactory controller;
    std::list<Listener> listeners;
    std::map<int, const Listener *> listenersBySocketId;
    std::map<int, std::unique_ptr<TcpCarrierConnection>> connectionsBySocketId;
};

} // namespace tunnelsim
