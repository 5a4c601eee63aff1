#include "tunnelsim/common/Milestone.h"
#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/common/Timer.h"
#include "tunnelsim/contract/ITransport.h"
#include "tunnelsim/ledger/Ledger.h"
#include "tunnelsim/traffic/NumberedMessage_m.h"

#include <inet/common/SimpleModule.h>

namespace tunnelsim {

namespace {

const simsignal_t MESSAGES_FAILED_SIGNAL = cComponent::registerSignal("failed");
const simsignal_t MESSAGE_WRITTEN_SIGNAL = cComponent::registerSignal("written");
const simsignal_t ECHO_SIGNAL = cComponent::registerSignal("echo");

} // namespace

class MessageSender : public SimpleModule, private IConnection::IListener {
  public:
    ~MessageSender() override { cancelAndDelete(startTimer); }

  protected:
    int numInitStages() const override { return NUM_INIT_STAGES; }

    void initialize(int stage) override
    {
        SimpleModule::initialize(stage);
        if (stage != INITSTAGE_APPLICATION_LAYER)
            return;
        service = transportBelow(this).service();
        count = par("count").intValue() == -1 ? -1 : intInRange(par("count"), 1, int64_t{1} << 50);
        duration = positiveTimeParameter(par("duration"));
        streams = static_cast<int>(intInRange(par("streams"), 1, service.streams));
        drawNext(); // a mistake should not wait for the connection
        flow = &Ledger::get().addFlow(*this, interval > 0 ? Flow::Kind::Paced : Flow::Kind::Transfer,
                                      count >= 0 || duration != SIMTIME_MAX);
        flow->isReliable = service.reliable;
        if (par("isCrossTraffic"))
            flow->makeCrossTraffic();
        flow->senderState = [this] { return connection != nullptr ? connection->senderState() : SenderState{}; };
        scheduleAtStartTime(this, milestone, startTimer = new cMessage("start"));
        WATCH(written);
    }

    void handleMessage(cMessage *message) override
    {
        if (Timer::run(message))
            return;
        flow->onStarted();
        connection = &transportBelow(this).connect(*this);
    }

  private:
    void drawNext()
    {
        size = intInRange(par("size"), 1, 1 << 30);
        if (size > service.maxWriteBytes)
            refuse(par("size"),
                   "must be at most " + std::to_string(service.maxWriteBytes) + "B, " + service.writeLimitCause);
        interval = timeParameter(par("interval"));
        if (interval == 0 && !service.reliable && !service.controlsCongestion)
            refuse(par("interval"), "must be above 0s over a carrier that has no back-pressure");
        delivery.stream = static_cast<int>(written % streams);
        delivery.ordered = par("ordered").boolValue() && service.ordered;
        const auto limit = static_cast<int>(intInRange(par("maxRetransmissions"), -1));
        delivery.maxRetransmissions = limit >= 0 ? std::optional(limit) : std::nullopt;
        const simtime_t lifetime = positiveTimeParameter(par("lifetime"));
        delivery.lifetime = lifetime != SIMTIME_MAX ? std::optional(lifetime) : std::nullopt;
        delivery.protocolId = intInRange(par("protocolId"), 0, std::numeric_limits<uint32_t>::max());
        delivery.priority = static_cast<int>(intInRange(par("priority"), 0));
        delivery.weight = doubleInRange(par("weight"), 1e-6, 1e6);
    }

    void onOpened() override
    {
        flow->onOpened();
        dueAt = simTime();
        stopTimer.setAfter(duration);
        emit(readySignal(), true);
        onWritable();
    }

    void onWritable() override
    {
        while (dueAt <= simTime() && connection->hasRoomFor(delivery)) {
            const auto message = makeShared<NumberedMessage>();
            message->setChunkLength(B(size));
            message->setFlow(flow->id);
            message->setNumber(written);
            message->setDueAt(interval == 0 ? simTime() : dueAt);
            message->setStream(delivery.stream);
            message->setOrdered(delivery.ordered);
            message->setProtocolId(delivery.protocolId);
            message->markImmutable();
            connection->send(message, delivery);
            flow->onWritten(size);
            flow->messages.onWritten(message->getDueAt());
            flow->mayAbandonMessages = flow->mayAbandonMessages || !delivery.isReliable();
            emit(MESSAGE_WRITTEN_SIGNAL, size);
            if (++written == count) {
                stop();
                return;
            }
            dueAt = interval == SIMTIME_MAX ? SIMTIME_MAX : message->getDueAt() + interval;
            drawNext();
        }
        if (dueAt > simTime() && dueAt != SIMTIME_MAX)
            dueTimer.setNoLaterThan(dueAt);
    }

    void stop()
    {
        dueTimer.cancel();
        stopTimer.cancel();
        if (connection == nullptr)
            return;
        flow->onAllWritten();
        connection->close();
    }

    void onReceived(const ChunkPtr& data, const Delivery& /*delivery*/) override
    {
        if (const auto *echo = dynamic_cast<const NumberedMessage *>(data.get())) {
            flow->messages.echoes.onArrived(echo->getDueAt());
            emit(ECHO_SIGNAL, simTime() - echo->getDueAt());
        }
    }

    void onClosed(const std::string& failure) override
    {
        connection = nullptr;
        stop();
        flow->onClosed(failure);
        if (!failure.empty())
            emit(MESSAGES_FAILED_SIGNAL, true);
    }

    Service service;
    int64_t count = -1;
    simtime_t duration;
    int streams = 1;

    // The next message, and the time from it to the one after.
    int64_t size = 0;
    Delivery delivery;
    simtime_t dueAt;
    simtime_t interval;

    Milestone milestone;
    cMessage *startTimer = nullptr;
    Timer dueTimer{*this, "due", [this] { onWritable(); }};
    Timer stopTimer{*this, "stop", [this] { stop(); }};
    IConnection *connection = nullptr;
    Flow *flow = nullptr;
    int64_t written = 0;
};

Define_Module(MessageSender);

} // namespace tunnelsim
