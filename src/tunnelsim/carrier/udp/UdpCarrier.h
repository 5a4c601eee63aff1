#pragma once

#include "tunnelsim/carrier/Carrier.h"
#include "tunnelsim/carrier/udp/UdpConnection.h"

#include <map>

namespace tunnelsim {

class UdpCarrier : public Carrier {
  public:
    Service service() const override;
    IConnection& connectTo(const Destination& destination, IConnection::IListener& listener) override;
    void listenOn(int port, Acceptor acceptor) override;

  protected:
    void initialize(int stage) override;
    void handleMessage(cMessage *message) override;

  private:
    struct Port {
        UdpSocket socket;
        /// Empty for a client's.
        Acceptor acceptor;
        std::map<UdpPeer, std::unique_ptr<UdpConnection>> connections;
    };

    Port& bind(int number);
    UdpConnection& add(Port& port, const UdpPeer& peer);
    void receive(Port& port, const Packet& datagram);

    int64_t receiveBuffer = 0;
    std::map<int, std::unique_ptr<Port>> portsBySocketId;
};

} // namespace tunnelsim
