#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/traffic/CallEnd.h"
#include "tunnelsim/traffic/Initiator.h"

namespace tunnelsim {

/// It never hangs up, so that the last packets count however late they come.
class Caller : public Initiator, private IConnection::IListener {
  protected:
    void readParameters() override
    {
        stream.codec = &parseParameter(par("codec"), voice::codecNamed);
        stream.packetInterval = doubleInRange(par("packetInterval"), 0.005, 0.15);
        CallEnd::setJitterBuffer(*this, stream);
        duration = positiveTimeParameter(par("duration"));
    }

    Load& addLoad(Ledger& ledger) override
    {
        Flow& flow = ledger.addFlow(*this, Flow::Kind::Paced, duration != SIMTIME_MAX);
        flow.call = {flow.id, stream};
        end.emplace(*this, flow);
        return flow;
    }

    void start() override { end->connection = &transportBelow(this).connect(*this); }

  private:
    void onOpened() override { end->talkFor(duration); }

    void onReceived(const ChunkPtr& data, const Delivery& /*delivery*/) override
    {
        CallEnd::forEachPacket(*this, data, [this](const VoicePacket& packet) { end->hear(packet); });
    }

    void onClosed(const std::string& failure) override { end->onClosed(end->connection, failure); }

    voice::Stream stream;
    simtime_t duration;
    std::optional<CallEnd> end;
};

Define_Module(Caller);

} // namespace tunnelsim
