#pragma once

#include "tunnelsim/carrier/Carrier.h"
#include "tunnelsim/carrier/DatagramConnection.h"
#include "tunnelsim/carrier/SharedPort.h"
#include "tunnelsim/carrier/udp/UdpSendBuffer.h"
#include "tunnelsim/common/HostLifecycle.h"

#include <inet/common/packet/Message.h>
#include <inet/transportlayer/contract/udp/UdpSocket.h>

#include <map>

namespace tunnelsim {

class UdpCarrier : public Carrier, public IDatagrams, public HostLifecycle, private cListener {
  public:
    Service service() const override;
    IConnection& connectTo(const Destination& destination, IConnection::IListener& listener) override;
    void listenOn(int port, Acceptor acceptor) override;

    UdpPeer server() const override;
    int openSocket(bool isServer, IDatagrams::IListener& listener) override;
    void sendTo(int socket, const UdpPeer& peer, Packet *datagram, bool dontFragment) override;
    bool isWritable(int socket, const UdpPeer& /*peer*/) const override
    {
        return portsBySocketId.at(socket)->sendBuffer->isWritable();
    }
    void leavePathMtuToSender(int socket) override { portsBySocketId.at(socket)->senderFindsPathMtu = true; }
    void leaveChargesToSender(int socket) override { portsBySocketId.at(socket)->senderCharges = true; }
    void setBuffers(int64_t bytes) override { sendBuffer = receiveBuffer = bytes; }
    Ecn ecnOfArrival() const override { return arrivalEcn; }
    void closeSocket(int socket) override;
    std::optional<LocalRoute> routeTo(const UdpPeer& peer) const override;
    int64_t bufferBytes() const override { return receiveBuffer; }
    void noteOverflow() override { emit(registerSignal("overflow"), true); }

  protected:
    void initialize(int stage) override;
    void handleMessage(cMessage *message) override;
    void onHostDown() override;
    void onHostUp() override;

  private:
    struct Port {
        UdpCarrier *carrier = nullptr;
        int number = 0;
        /// A server's. Only the holder's socket is bound.
        SharedPort<Port> *shared = nullptr;
        UdpSocket socket;
        std::optional<UdpSendBuffer> sendBuffer;
        bool senderFindsPathMtu = false;
        bool senderCharges = false;
        /// Empty for a client's.
        Acceptor acceptor;
        std::map<UdpPeer, std::unique_ptr<DatagramConnection>> connections;
        /// Which of them is the first to hear that there is room.
        size_t turn = 0;
        /// Of a socket that has no connections.
        IDatagrams::IListener *listener = nullptr;

        Port& holder() { return shared != nullptr ? shared->holder() : *this; }
        Port *memberFor(const UdpPeer& peer)
        {
            return shared != nullptr ? shared->memberFor(peer.first, peer.second) : this;
        }
    };

    Port& bind(int number);
    DatagramConnection& add(Port& port, const UdpPeer& peer);
    void transmit(Port& port, const UdpPeer& peer, Packet *datagram);
    static void tellWritable(Port& port);
    void receive(Port& port, const UdpPeer& peer, const Packet& datagram);
    void receiveError(const Port& port, const UdpPeer& peer, const Indication& error);
    void sendFrom(Port& holder, const UdpPeer& peer, Packet *datagram);
    void tellListeners(void (IDatagrams::IListener::*news)());
    void receiveSignal(cComponent *source, simsignal_t signal, cObject *value, cObject *details) override;

    Timer routesTimer{*this, "routes changed", [this] { tellListeners(&IDatagrams::IListener::onRoutesChanged); }};
    bool watchesRoutes = false;
    Ecn arrivalEcn = Ecn::NotEct;
    std::optional<LocalRoutes> routes;
    IpVersion version = IpVersion::V4;
    int64_t sendBuffer = 0;
    int64_t receiveBuffer = 0;
    std::map<int, std::unique_ptr<Port>> portsBySocketId;
};

} // namespace tunnelsim
