#pragma once

#include "tunnelsim/carrier/tcp/TcpCarrierConnection.h"
#include "tunnelsim/contract/ITransport.h"

#include <inet/common/SimpleModule.h>

#include <map>

namespace tunnelsim {

class TcpCarrier : public SimpleModule, public ITransport {
  public:
    Service service() const override { return {}; }
    IConnection& connect(IConnection::IListener& listener) override;
    void listen(Acceptor newAcceptor) override;

  protected:
    int numInitStages() const override { return NUM_INIT_STAGES; }
    void initialize(int stage) override;
    void handleMessage(cMessage *message) override;

  private:
    TcpCarrierConnection& add(std::unique_ptr<TcpSocket> socket);
    void accept(TcpAvailableInfo *offer);

    TunnelTcp *tcp = nullptr;
    int port = 0;
    TcpSocket listeningSocket;
    Acceptor acceptor;
    std::map<int, std::unique_ptr<TcpCarrierConnection>> connectionsBySocketId;
};

} // namespace tunnelsim
