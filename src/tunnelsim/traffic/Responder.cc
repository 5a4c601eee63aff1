#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/common/Timer.h"
#include "tunnelsim/contract/ITransport.h"
#include "tunnelsim/ledger/Ledger.h"
#include "tunnelsim/traffic/Exchanges.h"

#include <inet/common/SimpleModule.h>

#include <deque>
#include <list>

namespace tunnelsim {

namespace {
const simsignal_t REQUEST_SIGNAL = cComponent::registerSignal("request");
} // namespace

class Responder : public SimpleModule {
  protected:
    int numInitStages() const override { return NUM_INIT_STAGES; }

    void initialize(int stage) override
    {
        SimpleModule::initialize(stage);
        if (stage != INITSTAGE_APPLICATION_LAYER)
            return;
        writeSize = std::min(intInRange(par("writeSize"), 1), transportBelow(this).service().maxWriteBytes);
        replyDelay = doubleInRange(par("replyDelay"), 0, 3600);
        transportBelow(this).listen([this](IConnection& connection) {
            Client& client = clients.emplace_front(*this, connection);
            client.place = clients.begin();
            return &client;
        });
        WATCH(requests);
    }

    void handleMessage(cMessage *timer) override { Timer::run(timer); }

  private:
    class Client : public IConnection::IListener {
      public:
        Client(Responder& owner, IConnection& connection) : owner(owner), connection(connection) {}

        void onReceived(const ChunkPtr& data, const Delivery& /*delivery*/) override
        {
            forEachExchange(owner, data, [this](const Exchange& request) {
                owner.requests++;
                flow = &Ledger::get().flows.at(request.getFlow());
                flow->responder = &owner;
                if (flow->isPulled)
                    flow->senderState = [&server = owner, page = flow] { return server.senderStateOf(*page); };
                owner.emit(REQUEST_SIGNAL, request.getReplyBytes());
                owed.push_back({request.getNumber(), request.getReplyBytes(), simTime() + owner.replyDelay});
            });
            onWritable();
        }

        void onWritable() override
        {
            while (!owed.empty() && owed.front().dueAt <= simTime() && connection.isWritable()) {
                Reply& reply = owed.front();
                const int64_t bytes = std::min(reply.bytesLeft, owner.writeSize);
                connection.send(makeExchange(bytes, reply.number, 0), {});
                if ((reply.bytesLeft -= bytes) == 0)
                    owed.pop_front();
            }
            if (!owed.empty() && owed.front().dueAt > simTime())
                dueTimer.setNoLaterThan(owed.front().dueAt);
            else if (owed.empty() && peerClosed)
                connection.close();
        }

        void onPeerClosed() override
        {
            peerClosed = true;
            onWritable();
        }

        // A client that only waits for its reply never learns of the failure.
        void onClosed(const std::string& failure) override
        {
            if (flow != nullptr && !flow->isOver())
                flow->onFailed(failure);
            owner.clients.erase(place);
        }

        std::optional<SenderState> senderStateOf(const Flow& page) const
        {
            return flow == &page ? std::optional(connection.senderState()) : std::nullopt;
        }

        std::list<Client>::iterator place;

      private:
        struct Reply {
            int64_t number;
            int64_t bytesLeft;
            simtime_t dueAt;
        };

        Responder& owner;
        IConnection& connection;
        std::deque<Reply> owed;
        Timer dueTimer{owner, "reply", [this] { onWritable(); }};
        Flow *flow = nullptr;
        bool peerClosed = false;
    };

    /// The limit of the page's connection with the most data to deliver, and the sums of them all.
    SenderState senderStateOf(const Flow& page) const
    {
        const auto backlogOf = [](const SenderState& state) {
            return state.unsentBytes + (state.recovery ? state.recovery->inFlightBytes : 0);
        };
        SenderState busiest;
        SenderState::Recovery sums;
        for (const Client& client : clients)
            if (const std::optional<SenderState> state = client.senderStateOf(page); state && state->recovery) {
                busiest = backlogOf(*state) >= backlogOf(busiest) ? *state : busiest;
                sums.windowBytes += state->recovery->windowBytes;
                sums.inFlightBytes += state->recovery->inFlightBytes;
                sums.roundTrip = std::max(sums.roundTrip, state->recovery->roundTrip);
                sums.progress += state->recovery->progress;
                sums.timeouts += state->recovery->timeouts;
                sums.retransmissions += state->recovery->retransmissions;
            }
        if (busiest.recovery)
            busiest.recovery = sums;
        return busiest;
    }

    int64_t writeSize = 0;
    simtime_t replyDelay;
    std::list<Client> clients;
    int64_t requests = 0;
};

Define_Module(Responder);

} // namespace tunnelsim
