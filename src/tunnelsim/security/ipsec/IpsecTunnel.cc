#include "tunnelsim/common/IpTwins.h"
#include "tunnelsim/common/Status.h"
#include "tunnelsim/contract/ITransport.h"
#include "tunnelsim/security/ipsec/IpsecSettings.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/SimpleModule.h>

namespace tunnelsim {

namespace {
const simsignal_t DATA_BYTES_SIGNAL = cComponent::registerSignal("dataBytesSent");
} // namespace

/// Its carrier has one connection, and IPsec no state to set up, so the module itself is the connection.
class IpsecTunnel : public SimpleModule, public ITransport, private IConnection, private IConnection::IListener {
  public:
    Service service() const override
    {
        Service service = transportBelow(const_cast<IpsecTunnel *>(this)).service();
        service.maxMessageBytes = service.maxWriteBytes = thatFits(service.maxWriteBytes);
        service.writeLimitCause = "the most that an IPsec packet holds";
        service.wantsBarePackets = true;
        service.ecnMode = EcnMode::Linux;
        return service;
    }

    IConnection& connect(IConnection::IListener& listener) override
    {
        below = &transportBelow(this).connect(*this);
        above = &listener;
        return *this;
    }

    void listen(Acceptor acceptor) override
    {
        transportBelow(this).listen(
            [this, acceptor = std::move(acceptor)](IConnection& offered) -> IConnection::IListener * {
                below = &offered;
                above = acceptor(*this);
                return above != nullptr ? this : nullptr;
            });
    }

  protected:
    int numInitStages() const override { return NUM_INIT_STAGES; }

    void initialize(int stage) override
    {
        SimpleModule::initialize(stage);
        if (stage != INITSTAGE_LOCAL)
            return;
        if (!transportBelow(this).service().isInKernel)
            throw cRuntimeError("ESP and AH are IP protocols of their own, and need an IpCarrier");
        if (getContainingNode(this)->hasSubmodule("ipsec"))
            refuse(getContainingNode(this)->par("usesIpsec"),
                   "must be false beside an esp or ah layer: that IPsec would take the layer's packets");
        const bool isAh = std::string_view(getProperties()->get("ipProtocol")->getValue()) == "ah";
        work = Work::ofProcess(*this);
        association =
            readAssociation(*this, work, isAh ? ipsec::Protocol::Ah : ipsec::Protocol::Esp, ipsec::Mode::Tunnel);
        association.version = ipVersionOf(*moduleBelow(this));
        operations = association.crypto.operations();
        copiesDontFragment = par("copyDontFragment");
        spi = static_cast<uint32_t>(moduleBelow(this)->par("port").intValue());
        status = opp_join(operations, ", ");
        WATCH(status);
    }

  private:
    int thatFits(int64_t carrierBytes) const
    {
        return association.innerMtu(static_cast<int>(carrierBytes) + protocol::ipHeaderBytes(association.version));
    }

    bool isWritable() const override { return below->isWritable(); }
    bool isAllAcknowledged() const override { return true; }
    int64_t packetBytes() const override { return thatFits(below->packetBytes()); }
    void setReceiving(bool receiving) override { below->setReceiving(receiving); }
    void close() override { below->close(); }
    void abort() override { below->abort(); }

    void send(const ChunkPtr& data, const Delivery& delivery) override
    {
        const int bytes =
            association.protectedBytes(static_cast<int>(lengthOf(data))) - protocol::ipHeaderBytes(association.version);
        emit(DATA_BYTES_SIGNAL, bytes);
        work.compute(operations, lengthOf(data));
        Delivery outer = delivery;
        outer.dontFragment = delivery.dontFragment && copiesDontFragment;
        work.then([this, outer, packet = IpsecPayload::of(association, spi, ++packetsSent, data, B(bytes))] {
            if (below != nullptr)
                below->send(packet, outer);
        });
    }

    void onOpened() override { above->onOpened(); }
    void onWritable() override { above->onWritable(); }
    void onPacketBytesChanged() override { above->onPacketBytesChanged(); }

    void onReceived(const ChunkPtr& data, const Delivery& delivery) override
    {
        const ChunkPtr original = payloadOf(data, association, *this).getOriginal();
        work.compute(operations, lengthOf(original));
        above->onReceived(original, delivery);
    }

    void onClosed(const std::string& failure) override
    {
        above->onClosed(failure);
        below = nullptr;
    }

    ipsec::Association association;
    Algorithms operations;
    bool copiesDontFragment = true;
    uint32_t spi = 0;
    uint32_t packetsSent = 0;
    Work work;
    IConnection::IListener *above = nullptr;
    IConnection *below = nullptr;
    Status status;
};

Define_Module(IpsecTunnel);

} // namespace tunnelsim
