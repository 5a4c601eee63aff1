#pragma once

#include "tunnelsim/common/Milestone.h"
#include "tunnelsim/common/Status.h"
#include "tunnelsim/ledger/IVaryingLink.h"
#include "tunnelsim/ledger/WireMeter.h"
#include "tunnelsim/net/IShapeable.h"
#include "tunnelsim/net/rules/FrameLoss.h"
#include "tunnelsim/net/rules/LinkTrace.h"

#include <map>

namespace tunnelsim {

class LossyLink : public cDatarateChannel, public ShownUse, public IShapeable, public IVaryingLink {
  public:
    bool handOverShaping() override { return isShapedBySender = isShaped(); }
    simtime_t delayAt(simtime_t time) const override;
    bool isDown() const override;
    Result processMessage(cMessage *message, const SendOptions& options, simtime_t time) override;

  protected:
    void initialize() override;
    void handleParameterChange(const char *name) override;

  private:
    void readParameters();
    void loadTrace();
    /// A shaper would let the first frame after a pause pass a link that has no rate just then.
    bool isShaped() const { return shaped && !trace.decidesRate(); }
    SendOptions withDuration(SendOptions options, const cPacket& frame, simtime_t time);
    void setDelayOfFrame(Result& result, simtime_t time);
    void decideLoss(cPacket& frame, simtime_t time);
    double lossRateAt(simtime_t time) const;
    bool losesAtRandom(simtime_t time);
    bool isInOutage(simtime_t time) const;

    protocol::LinkTrace trace;
    /// The values that the parameter has had, by the time from which they held.
    std::map<simtime_t, simtime_t> delays;
    protocol::FrameLoss loss;
    double lossBurst = 1;
    bool down = false;
    bool shaped = false;
    bool isShapedBySender = false;
    bool dropsFragments = false;
    int onlyIpVersion = 0;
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

} // namespace tunnelsim
