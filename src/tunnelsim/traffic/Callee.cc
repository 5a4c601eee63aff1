#include "tunnelsim/contract/ITransport.h"
#include "tunnelsim/ledger/Ledger.h"
#include "tunnelsim/traffic/CallEnd.h"

#include <inet/common/SimpleModule.h>

#include <list>

namespace tunnelsim {

class Callee : public SimpleModule {
  protected:
    int numInitStages() const override { return NUM_INIT_STAGES; }

    void initialize(int stage) override
    {
        SimpleModule::initialize(stage);
        if (stage != INITSTAGE_APPLICATION_LAYER)
            return;
        CallEnd::setJitterBuffer(*this, ownStream);
        transportBelow(this).listen([this](IConnection& connection) { return &lines.emplace_back(*this, connection); });
    }

    void handleMessage(cMessage *timer) override { Timer::run(timer); }

  private:
    struct Line : IConnection::IListener {
        Line(Callee& owner, IConnection& connection) : owner(owner), connection(connection) {}

        void onReceived(const ChunkPtr& data, const Delivery& /*delivery*/) override
        {
            CallEnd::forEachPacket(owner, data, [this](const VoicePacket& packet) {
                // Datagrams from a new address are a new line of the same call.
                end = end != nullptr ? end : &owner.answer(packet, connection);
                end->hear(packet);
            });
        }

        void onClosed(const std::string& failure) override
        {
            if (end != nullptr)
                end->onClosed(&connection, failure);
        }

        Callee& owner;
        IConnection& connection;
        CallEnd *end = nullptr;
    };

    CallEnd& answer(const VoicePacket& first, IConnection& connection)
    {
        if (const auto known = calls.find(first.getFlow()); known != calls.end()) {
            known->second.connection = &connection;
            return known->second;
        }
        Flow& flow = Ledger::get().addFlow(*this, Flow::Kind::Paced, first.getTimeLeft() != SIMTIME_MAX);
        flow.isRequired = false;
        ownStream.codec = &voice::codecNamed(first.getCodec());
        ownStream.packetInterval = first.getPacketInterval().dbl();
        flow.call = {first.getFlow(), ownStream};
        flow.onStarted();
        CallEnd& end = calls.try_emplace(first.getFlow(), *this, flow).first->second;
        end.connection = &connection;
        end.talkFor(first.getTimeLeft());
        return end;
    }

    voice::Stream ownStream;
    std::list<Line> lines;
    /// By the caller's flow.
    std::map<int, CallEnd> calls;
};

Define_Module(Callee);

} // namespace tunnelsim
