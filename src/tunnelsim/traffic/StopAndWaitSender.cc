#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/traffic/Exchanges.h"
#include "tunnelsim/traffic/Initiator.h"

namespace tunnelsim {

class StopAndWaitSender : public Initiator, private IConnection::IListener {
  protected:
    void readParameters() override
    {
        const Service service = transportBelow(this).service();
        size = intInRange(par("size"), 1, int64_t{1} << 50);
        fragmentSize = intInRange(par("fragmentSize"), 1, std::min<int64_t>(service.maxWriteBytes, 1 << 30));
        replySize = intInRange(par("replySize"), 1, 1024);
        timeout = positiveTimeParameter(par("timeout"));
        maxRetransmissions = intInRange(par("maxRetransmissions"), 0);
        repeats = !service.reliable;
        WATCH(bytesConfirmed);
    }

    Load& addLoad(Ledger& ledger) override { return *(flow = &ledger.addFlow(*this, Flow::Kind::Exchange, true)); }

    void start() override
    {
        connection = &transportBelow(this).connect(*this);
        flow->senderState = [this] { return connection != nullptr ? connection->senderState() : SenderState{}; };
    }

  private:
    int64_t nextFragmentBytes() const { return std::min(fragmentSize, size - bytesConfirmed); }

    void sendFragment()
    {
        connection->send(makeExchange(nextFragmentBytes(), bytesConfirmed, replySize, flow->id), {});
        if (repeats)
            repeatTimer.setAfter(timeout);
    }

    void onTimeout()
    {
        if (retransmissions++ == maxRetransmissions) {
            connection->abort();
            return;
        }
        emit(registerSignal("retransmission"), true);
        sendFragment();
    }

    void onOpened() override
    {
        flow->onOpened();
        flow->onWritten(size);
        flow->attach(*this, simTime(), {});
        sendFragment();
    }

    void onReceived(const ChunkPtr& data, const Delivery& /*delivery*/) override
    {
        forEachExchange(*this, data, [this](const Exchange& reply) {
            if (reply.getNumber() != bytesConfirmed)
                return;
            repeatTimer.cancel();
            retransmissions = 0;
            flow->onRead(nextFragmentBytes());
            if ((bytesConfirmed += nextFragmentBytes()) < size) {
                sendFragment();
                return;
            }
            flow->onComplete();
            emit(registerSignal("transferTime"), simTime() - startedAt);
            emit(readySignal(), true);
            connection->close();
        });
    }

    void onClosed(const std::string& failure) override
    {
        connection = nullptr;
        repeatTimer.cancel();
        reportFailure(failure);
    }

    int64_t size = 0;
    int64_t fragmentSize = 0;
    int64_t replySize = 0;
    simtime_t timeout;
    int64_t maxRetransmissions = 0;
    bool repeats = false;

    Flow *flow = nullptr;
    IConnection *connection = nullptr;
    Timer repeatTimer{*this, "repeat", [this] { onTimeout(); }};
    int64_t bytesConfirmed = 0;
    int64_t retransmissions = 0;
};

Define_Module(StopAndWaitSender);

} // namespace tunnelsim
