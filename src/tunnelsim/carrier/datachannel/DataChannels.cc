#include "tunnelsim/carrier/datachannel/ChannelControl_m.h"
#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/contract/Layers.h"
#include "tunnelsim/contract/SecurityLayer.h"

namespace tunnelsim {

namespace {
const RegisterCarrier DATA_CHANNEL_CARRIER({"datachannel", "DataChannelCarrier", /*isReliable=*/true,
                                            /*sharesPort=*/true, /*portsOf=*/"udp"});

// RFC 8832, sections 5 and 8.1.
constexpr int REQUEST_BYTES = 12;
constexpr int ANSWER_BYTES = 1;
constexpr uint32_t CONTROL_PROTOCOL_ID = 50;

class ChannelsConnection : public StackedConnection {
  public:
    ChannelsConnection(SecurityLayer& module, int streams, bool areNegotiated, int64_t labelBytes)
        : StackedConnection(module), channels(streams, areNegotiated ? State::Open : State::Closed),
          labelBytes(labelBytes)
    {
    }

    bool hasRoomFor(const Delivery& delivery) const override { return isWritable() && below->hasRoomFor(delivery); }
    int64_t unsentBytes(int stream) const override { return below->unsentBytes(stream); }
    void setFlows(int flows) override { below->setFlows(flows); }

    void send(const ChunkPtr& data, const Delivery& delivery) override
    {
        Delivery actual = delivery;
        // SCTP refuses a stream that it does not have.
        if (const auto stream = static_cast<size_t>(delivery.stream); stream < channels.size()) {
            if (channels[stream] == State::Closed) {
                channels[stream] = State::Requested;
                sendControl(true, delivery);
            }
            actual.ordered = delivery.ordered || channels[stream] == State::Requested;
        }
        below->send(data, actual);
    }

    void onReceived(const ChunkPtr& data, const Delivery& delivery) override
    {
        const bool isOwnStream = static_cast<size_t>(delivery.stream) < channels.size();
        if (isOwnStream)
            channels[delivery.stream] = State::Open;
        const auto *control = dynamic_cast<const ChannelControl *>(data.get());
        if (control == nullptr)
            above->onReceived(data, delivery);
        else if (control->isRequest() && isOwnStream && !isClosing())
            sendControl(false, delivery);
    }

  private:
    enum class State : uint8_t { Closed, Requested, Open };

    void sendControl(bool isRequest, const Delivery& cause)
    {
        const auto control = makeShared<ChannelControl>();
        control->setIsRequest(isRequest);
        control->setChunkLength(B(isRequest ? REQUEST_BYTES + labelBytes : ANSWER_BYTES));
        control->markImmutable();
        Delivery delivery;
        delivery.stream = cause.stream;
        delivery.protocolId = CONTROL_PROTOCOL_ID;
        delivery.priority = cause.priority;
        delivery.weight = cause.weight;
        below->send(control, delivery);
    }

    /// By stream.
    std::vector<State> channels;
    int64_t labelBytes;
};
} // namespace

class DataChannels : public SecurityLayer {
  public:
    Service service() const override
    {
        Service service = serviceBelow();
        service.isSctp = service.authenticates = false;
        return service;
    }

  protected:
    void initialize(int stage) override
    {
        SecurityLayer::initialize(stage);
        if (stage == INITSTAGE_LOCAL)
            labelBytes = intInRange(par("labelSize"), 0, 0xffff);
    }

    std::unique_ptr<StackedConnection> makeConnection(protocol::Role /*role*/) override
    {
        return std::make_unique<ChannelsConnection>(*this, serviceBelow().streams, par("negotiated"), labelBytes);
    }

  private:
    int64_t labelBytes = 0;
};

Define_Module(DataChannels);

} // namespace tunnelsim
