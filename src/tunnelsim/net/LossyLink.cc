#include "tunnelsim/common/Chunks.h"
#include "tunnelsim/common/Milestone.h"
#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/common/Status.h"
#include "tunnelsim/ledger/Ledger.h"
#include "tunnelsim/net/IShapeable.h"

#include <inet/common/packet/Packet.h>
#include <inet/networklayer/ipv4/Ipv4Header_m.h>

namespace tunnelsim {

namespace {
const simsignal_t FRAME_BYTES_SIGNAL = cComponent::registerSignal("frameBytes");
const simsignal_t FRAME_LOST_SIGNAL = cComponent::registerSignal("frameLost");

bool holdsFragment(const cPacket& frame)
{
    const Ipv4Header *outermost = nullptr;
    if (const auto *packet = dynamic_cast<const Packet *>(&frame))
        forEachPiece<Ipv4Header>(packet->peekData(), [&](const Piece<Ipv4Header>& piece) {
            outermost = outermost != nullptr ? outermost : piece.whole;
        });
    return outermost != nullptr && outermost->isFragment();
}
} // namespace

class LossyLink : public cDatarateChannel, public ShownUse, public IShapeable {
  public:
    bool handOverShaping() override { return isShapedBySender = shaped; }
    bool isDown() const { return down || (started && isInOutage(simTime())); }

    Result processMessage(cMessage *message, const SendOptions& options, simtime_t time) override
    {
        Result result = cDatarateChannel::processMessage(
            message, isShapedBySender ? SendOptions(options).duration(SIMTIME_ZERO) : options, time);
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
        if (countedAs)
            meter->onFrame(*countedAs, frame->getByteLength());
        const bool isBarred = down || (dropsFragments && holdsFragment(*frame));
        if (!started) {
            frame->setBitError(frame->hasBitError() || isBarred);
            if (isBarred)
                meter->onFrameLost();
            return result;
        }
        emit(FRAME_BYTES_SIGNAL, frame->getByteLength());
        if (isBarred || isInOutage(time) || (lossRate > 0 && dblrand() < lossRate)) {
            frame->setBitError(true);
            meter->onFrameLost();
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
        meter = &Ledger::get().wire;
        if (par("countsAsWire") && (isName("forward") || isName("reverse")))
            countedAs = isName("forward") ? WireMeter::Forward : WireMeter::Reverse;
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
        dropsFragments = par("dropsFragments");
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
    bool isShapedBySender = false;
    bool dropsFragments = false;
    double lossRate = 0;
    simtime_t jitter;
    /// When the last frame has wholly arrived.
    simtime_t freeAt;
    simtime_t outageStart;
    simtime_t outageDuration;
    WireMeter *meter = nullptr;
    std::optional<WireMeter::Direction> countedAs;
    Milestone milestone;
    bool started = false;
    simtime_t startedAt;
};

Define_Channel(LossyLink);

/// The module around two of them, which shows their state on its icon and on the lines that lead to it.
class DuplexLink : public cModule {
  protected:
    void refreshDisplay() const override
    {
        bool down = false;
        std::string use;
        for (const char *end : {"a$i", "b$i"}) {
            const auto *direction = check_and_cast<const LossyLink *>(gate(end)->getChannel());
            down = down || direction->isDown();
            use = use.empty() ? direction->use : use;
        }
        const char *color = down ? "red" : use.empty() ? "" : "darkgreen";
        getDisplayString().setTagArg("t", 0, down ? "down" : use.c_str());
        getDisplayString().setTagArg("t", 2, color);
        getDisplayString().setTagArg("i", 1, color);
        for (const cGate *source : {gate("a$i")->getPreviousGate(), gate("b$i")->getPreviousGate(),
                                    const_cast<cGate *>(gate("a$o")), const_cast<cGate *>(gate("b$o"))}) {
            cDisplayString& line = const_cast<cGate *>(source)->getDisplayString();
            line.setTagArg("ls", 0, color);
            line.setTagArg("ls", 1, *color != 0 ? 3 : 1);
            line.setTagArg("ls", 2, down ? "da" : "s");
        }
    }
};

Define_Module(DuplexLink);

} // namespace tunnelsim
