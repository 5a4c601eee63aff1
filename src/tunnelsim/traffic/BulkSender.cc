#include "tunnelsim/common/Milestone.h"
#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/contract/ITransport.h"
#include "tunnelsim/contract/Work.h"
#include "tunnelsim/ledger/Ledger.h"
#include "tunnelsim/traffic/BulkData_m.h"

#include <inet/common/SimpleModule.h>

namespace tunnelsim {

namespace {
const simsignal_t SENDER_FAILED_SIGNAL = cComponent::registerSignal("failed");
const simsignal_t WRITTEN_SIGNAL = cComponent::registerSignal("written");
} // namespace

class BulkSender : public SimpleModule, private IConnection::IListener {
  public:
    ~BulkSender() override
    {
        cancelAndDelete(startTimer);
        cancelAndDelete(stopTimer);
    }

  protected:
    int numInitStages() const override { return NUM_INIT_STAGES; }

    void initialize(int stage) override
    {
        SimpleModule::initialize(stage);
        if (stage != INITSTAGE_APPLICATION_LAYER)
            return;
        size = par("size").intValue() == -1 ? -1 : intInRange(par("size"), 1, int64_t{1} << 50);
        duration = positiveTimeParameter(par("duration"));
        writeSize = intInRange(par("writeSize"), 1, 1 << 30);
        const Service service = transportBelow(this).service();
        if (!service.reliable || !service.ordered)
            throw cRuntimeError("A bulk transfer needs a carrier that is reliable and ordered. Use a MessageSender");
        if (writeSize > service.maxWriteBytes)
            refuse(par("writeSize"),
                   "must be at most " + std::to_string(service.maxWriteBytes) + "B, " + service.writeLimitCause);
        flow = &Ledger::get().addFlow(*this, Flow::Kind::Transfer, size >= 0 || duration != SIMTIME_MAX);
        flow->isTraffic = par("isTraffic");
        if (par("isCrossTraffic"))
            flow->makeCrossTraffic();
        flow->senderState = [this] { return connection != nullptr ? connection->senderState() : SenderState{}; };
        startTimer = new cMessage("start");
        stopTimer = new cMessage("stop");
        scheduleAtStartTime(this, milestone, startTimer);
        WATCH(bytesWritten);
    }

    void handleMessage(cMessage *message) override
    {
        if (message == stopTimer) {
            close();
            return;
        }
        flow->onStarted();
        connection = &transportBelow(this).connect(*this);
    }

  private:
    void onOpened() override
    {
        Enter_Method("onOpened");
        if (duration != SIMTIME_MAX)
            scheduleAfter(duration, stopTimer);
        flow->onOpened();
        emit(readySignal(), true);
        onWritable();
    }

    void onWritable() override
    {
        while (connection->isWritable()) {
            const int64_t bytes = size < 0 ? writeSize : std::min(writeSize, size - bytesWritten);
            const auto data = makeShared<BulkData>();
            data->setChunkLength(B(bytes));
            data->setOffset(bytesWritten);
            data->setTransferSize(size);
            data->setFlow(flow->id);
            data->markImmutable();
            connection->send(data, {});
            flow->onWritten(bytes);
            emit(WRITTEN_SIGNAL, bytes);
            bytesWritten += bytes;
            if (bytesWritten == size) {
                Work::ofProcess(*this).then([this] { emit(registerSignal("writeTime"), simTime() - *flow->openedAt); });
                close();
            }
        }
    }

    void close()
    {
        flow->onAllWritten();
        connection->close();
    }

    void onReceived(const ChunkPtr& /*data*/, const Delivery& /*delivery*/) override {}

    void onClosed(const std::string& failure) override
    {
        Enter_Method("onClosed");
        connection = nullptr;
        cancelEvent(stopTimer);
        flow->onClosed(failure);
        if (!failure.empty()) {
            EV_WARN << "The transfer failed: " << failure << "\n";
            emit(SENDER_FAILED_SIGNAL, true);
        }
    }

    int64_t size = -1;
    simtime_t duration;
    int64_t writeSize = 0;

    Milestone milestone;
    cMessage *startTimer = nullptr;
    cMessage *stopTimer = nullptr;
    IConnection *connection = nullptr;
    Flow *flow = nullptr;
    int64_t bytesWritten = 0;
};

Define_Module(BulkSender);

} // namespace tunnelsim
