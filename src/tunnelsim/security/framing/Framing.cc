#include "tunnelsim/contract/RecordReader.h"
#include "tunnelsim/contract/SecurityLayer.h"
#include "tunnelsim/security/framing/FramedMessage_m.h"

namespace tunnelsim {

namespace {
const simsignal_t DATA_BYTES_SIGNAL = cComponent::registerSignal("dataBytesSent");
constexpr int64_t LONGEST_MESSAGE = 0xffff;

class FramedConnection : public StackedConnection {
  public:
    explicit FramedConnection(SecurityLayer& module)
        : StackedConnection(module), module(module), reader(module, "Framing")
    {
    }

    void send(const ChunkPtr& data, const Delivery& /*delivery*/) override
    {
        const auto frame = makeShared<FramedMessage>();
        frame->setChunkLength(B(FramedMessage::LENGTH_BYTES + lengthOf(data)));
        frame->setData(data);
        frame->markImmutable();
        module.emit(DATA_BYTES_SIGNAL, lengthOf(frame));
        below->send(frame, {});
    }

    void onReceived(const ChunkPtr& data, const Delivery& /*delivery*/) override
    {
        reader.read(data, [this](const FramedMessage& frame) {
            if (!hasFailed())
                above->onReceived(frame.getData(), {});
        });
    }

  private:
    SecurityLayer& module;
    RecordReader<FramedMessage> reader;
};
} // namespace

class Framing : public SecurityLayer {
  public:
    Service service() const override
    {
        Service service;
        service.maxMessageBytes = service.maxWriteBytes = LONGEST_MESSAGE;
        service.writeLimitCause = "the most that two bytes of length can say";
        service.wantsBarePackets = true;
        return service;
    }

  protected:
    void initialize(int stage) override
    {
        SecurityLayer::initialize(stage);
        if (stage == INITSTAGE_TRANSPORT_LAYER && !(serviceBelow().reliable && serviceBelow().ordered))
            throw cRuntimeError("Framing needs a carrier that is reliable and ordered. Datagrams need no framing");
    }

    std::unique_ptr<StackedConnection> makeConnection(protocol::Role /*role*/) override
    {
        return std::make_unique<FramedConnection>(*this);
    }
};

Define_Module(Framing);

} // namespace tunnelsim
