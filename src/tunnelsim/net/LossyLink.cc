#include "tunnelsim/common/Milestone.h"
#include "tunnelsim/common/Parameters.h"

namespace tunnelsim {

namespace {
const simsignal_t FRAME_BYTES_SIGNAL = cComponent::registerSignal("frameBytes");
const simsignal_t FRAME_LOST_SIGNAL = cComponent::registerSignal("frameLost");
} // namespace

class LossyLink : public cDatarateChannel {
  public:
    Result processMessage(cMessage *message, const SendOptions& options, simtime_t time) override
    {
        Result result = cDatarateChannel::processMessage(message, options, time);
        auto *frame = dynamic_cast<cPacket *>(message);
        if (frame == nullptr || frame->isUpdate())
            return result;
        if (shaped) {
            result.duration = result.remainingDuration = SIMTIME_ZERO;
            frame->setDuration(SIMTIME_ZERO);
            frame->setRemainingDuration(SIMTIME_ZERO);
        }
        if (jitter > 0) {
            result.delay = std::max(result.delay + uniform(SIMTIME_ZERO, jitter), freeAt - time);
            freeAt = time + result.delay + result.duration;
        }
        if (!started) {
            frame->setBitError(frame->hasBitError() || down);
            return result;
        }
        emit(FRAME_BYTES_SIGNAL, frame->getByteLength());
        if (down || isInOutage(time) || (lossRate > 0 && dblrand() < lossRate)) {
            frame->setBitError(true);
            emit(FRAME_LOST_SIGNAL, true);
        }
        return result;
    }

  protected:
    void initialize() override
    {
        timeParameter(par("delay"));
        doubleInRange(par("datarate"), 1, 1e15);
        cDatarateChannel::initialize();
        readParameters();
        milestone.await(this, [this] {
            started = true;
            startedAt = simTime();
        });
    }

    void handleParameterChange(const char *name) override
    {
        cDatarateChannel::handleParameterChange(name);
        readParameters();
    }

  private:
    void readParameters()
    {
        lossRate = doubleInRange(par("lossRate"), 0, 1);
        down = par("down");
        shaped = par("shaped");
        jitter = doubleInRange(par("jitter"), 0, 1000);
        outageStart = timeParameter(par("outageStart"));
        outageDuration = timeParameter(par("outageDuration"));
    }

    bool isInOutage(simtime_t time) const
    {
        const simtime_t elapsed = time - startedAt;
        return elapsed >= outageStart && elapsed - outageStart < outageDuration;
    }

    bool down = false;
    bool shaped = false;
    double lossRate = 0;
    simtime_t jitter;
    /// When the last frame has wholly arrived.
    simtime_t freeAt;
    simtime_t outageStart;
    simtime_t outageDuration;
    Milestone milestone;
    bool started = false;
    simtime_t startedAt;
};

Define_Channel(LossyLink);

} // namespace tunnelsim
