#include "tunnelsim/common/Milestone.h"
#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/common/Timer.h"
#include "tunnelsim/contract/ITransport.h"
#include "tunnelsim/ledger/Ledger.h"
#include "tunnelsim/traffic/NumberedMessage_m.h"

#include <inet/common/SimpleModule.h>

#include <cmath>
#include <list>

namespace tunnelsim {

namespace {

const simsignal_t MESSAGE_READ_SIGNAL = cComponent::registerSignal("read");
const simsignal_t DELAY_SIGNAL = cComponent::registerSignal("delay");
const simsignal_t LATE_SIGNAL = cComponent::registerSignal("late");
const simsignal_t MESSAGE_GOODPUT_SIGNAL = cComponent::registerSignal("goodput");
const simsignal_t STALL_SIGNAL = cComponent::registerSignal("longestStall");
const simsignal_t DUPLICATE_SIGNAL = cComponent::registerSignal("duplicate");
const simsignal_t MISORDERED_SIGNAL = cComponent::registerSignal("misordered");
const simsignal_t OVERTAKEN_SIGNAL = cComponent::registerSignal("overtaken");
const simsignal_t ALTERED_SIGNAL = cComponent::registerSignal("altered");

} // namespace

class MessageReceiver : public SimpleModule {
  protected:
    int numInitStages() const override { return NUM_INIT_STAGES; }

    void initialize(int stage) override
    {
        SimpleModule::initialize(stage);
        if (stage != INITSTAGE_APPLICATION_LAYER)
            return;
        warmup = timeParameter(par("warmup"));
        duration = positiveTimeParameter(par("duration"));
        deadline = timeParameter(par("deadline"));
        readRate = doubleInRange(par("readRate"), 0);
        if (readRate == 0)
            Ledger::get().hasIdleReader = true;
        echoes = par("echo");
        if (echoes && transportBelow(this).service().reliable)
            refuse(par("echo"), "must be false over a reliable transport: an echo that finds no room is dropped");
        transportBelow(this).listen([this](IConnection& connection) { return &peers.emplace_back(*this, connection); });
        WATCH(messagesRead);
    }

    void handleMessage(cMessage *timer) override { Timer::run(timer); }

    void finish() override
    {
        for (Peer& peer : peers)
            peer.record();
    }

  private:
    class Peer : public IConnection::IListener {
      public:
        Peer(MessageReceiver& owner, IConnection& connection) : owner(owner), connection(connection)
        {
            connection.setReceiving(owner.readRate > 0);
        }

        void onOpened() override
        {
            openedAt = simTime();
            if (owner.warmup != SIMTIME_MAX && owner.duration != SIMTIME_MAX)
                endTimer.setAfter(owner.warmup + owner.duration);
        }

        void onReceived(const ChunkPtr& data, const Delivery& delivery) override
        {
            forEachPiece<NumberedMessage>(data, [&](const Piece<NumberedMessage>& piece) {
                if (piece.whole == nullptr || piece.offset != partialBytes)
                    throw cRuntimeError(&owner, "Received bytes that do not continue a MessageSender's message");
                if (flow == nullptr) {
                    flow = &Ledger::get().flows.at(piece.whole->getFlow());
                    isFirstOfFlow = flow->attach(owner, openedAt.value_or(simTime()), {owner.warmup, owner.duration});
                }
                partialBytes += piece.length;
                if (B(partialBytes) == piece.whole->getChunkLength())
                    onMessage(*piece.whole, delivery);
            });
            flow->onRead(lengthOf(data));
            if (owner.echoes && connection.isWritable())
                connection.send(data, delivery);
            if (std::isfinite(owner.readRate)) {
                connection.setReceiving(false);
                readTimer.setAfter(8 * static_cast<double>(lengthOf(data)) / owner.readRate);
            }
        }

        void onPeerClosed() override
        {
            endTimer.cancel();
            connection.close();
            if (flow != nullptr && flow->isReliable)
                flow->onComplete();
            owner.emit(readySignal(), true);
        }

        void onClosed(const std::string& /*failure*/) override
        {
            closed = true;
            readTimer.cancel();
        }

        void record()
        {
            if (flow == nullptr && openedAt)
                owner.emit(MESSAGE_GOODPUT_SIGNAL, 0.0);
            if (!isFirstOfFlow)
                return;
            if (const std::optional<double> goodput = flow->goodput())
                owner.emit(MESSAGE_GOODPUT_SIGNAL, *goodput);
            owner.emit(STALL_SIGNAL, SimTime(flow->longestStall().value_or(0)));
        }

      private:
        void onMessage(const NumberedMessage& message, const Delivery& delivery)
        {
            owner.messagesRead++;
            owner.emit(MESSAGE_READ_SIGNAL, std::exchange(partialBytes, 0));
            flow->onMessageRead(message.getDueAt());
            if (owner.echoes)
                flow->messages.echoes.onSent(message.getDueAt());
            if (flow->isMeasuring()) {
                const simtime_t delay = simTime() - message.getDueAt();
                owner.emit(DELAY_SIGNAL, delay);
                owner.emit(LATE_SIGNAL, delay > owner.deadline);
            }

            const auto number = static_cast<size_t>(message.getNumber());
            if (number + 1 < seen.size())
                owner.emit(OVERTAKEN_SIGNAL, true);
            seen.resize(std::max(seen.size(), number + 1));
            if (seen[number])
                owner.emit(DUPLICATE_SIGNAL, true);
            seen[number] = true;
            if (message.getOrdered() && number < std::exchange(lastOrderedByStream[message.getStream()], number))
                owner.emit(MISORDERED_SIGNAL, true);
            if (delivery.stream != message.getStream() || delivery.ordered != message.getOrdered() ||
                delivery.protocolId != message.getProtocolId())
                owner.emit(ALTERED_SIGNAL, true);
        }

        void onEnd()
        {
            if (isFirstOfFlow)
                flow->onStoppedByReceiver();
            if (!closed)
                connection.abort();
        }

        MessageReceiver& owner;
        IConnection& connection;
        Timer readTimer{owner, "read", [this] { connection.setReceiving(true); }};
        Timer endTimer{owner, "end", [this] { onEnd(); }};
        bool closed = false;

        std::optional<simtime_t> openedAt;
        /// Known from the first byte on. Datagrams from a new address make a further connection of the same flow.
        Flow *flow = nullptr;
        bool isFirstOfFlow = false;
        /// How much of the next message has arrived.
        int64_t partialBytes = 0;
        std::vector<bool> seen;
        std::map<int, size_t> lastOrderedByStream;
    };

    simtime_t warmup;
    simtime_t duration;
    simtime_t deadline;
    double readRate = 0;
    bool echoes = false;
    std::list<Peer> peers;
    int64_t messagesRead = 0;
};

Define_Module(MessageReceiver);

} // namespace tunnelsim
