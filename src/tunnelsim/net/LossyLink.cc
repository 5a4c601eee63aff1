#include "tunnelsim/net/LossyLink.h"

#include "tunnelsim/common/Chunks.h"
#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/IpHeader.h"
#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/ledger/Ledger.h"
#include "tunnelsim/net/rules/TraceFile.h"

#include <inet/common/packet/Packet.h>

#include <filesystem>
#include <fstream>

namespace tunnelsim {

Define_Channel(LossyLink);

namespace {
const simsignal_t FRAME_BYTES_SIGNAL = cComponent::registerSignal("frameBytes");
const simsignal_t FRAME_LOST_SIGNAL = cComponent::registerSignal("frameLost");

std::optional<IpHeader> outermostHeaderOf(const cPacket& frame)
{
    const auto *packet = dynamic_cast<const Packet *>(&frame);
    return packet != nullptr ? findIpHeader(packet->peekData()) : std::nullopt;
}
} // namespace

void LossyLink::initialize()
{
    readParameters();
    cDatarateChannel::initialize();
    loadTrace();
    meter = &Ledger::get().wire;
    if (par("countsAsWire") && (isName("forward") || isName("reverse")))
        countedAs = isName("forward") ? WireMeter::Forward : WireMeter::Reverse;
    milestone.await(this, [this] {
        started = true;
        startedAt = simTime();
    });
}

void LossyLink::handleParameterChange(const char *name)
{
    readParameters();
    cDatarateChannel::handleParameterChange(name);
}

void LossyLink::readParameters()
{
    delays[simTime()] = timeParameter(par("delay"));
    doubleInRange(par("datarate"), 1, 1e15);
    lossRate = doubleInRange(par("lossRate"), 0, 1);
    lossBurst = doubleInRange(par("lossBurst"), 1, 1e9);
    down = par("down");
    shaped = par("shaped");
    dropsFragments = par("dropsFragments");
    onlyIpVersion = static_cast<int>(par("onlyIpVersion").intValue());
    jitter = doubleInRange(par("jitter"), 0, 1000);
    outageStart = timeParameter(par("outageStart"));
    outageDuration = timeParameter(par("outageDuration"));
}

void LossyLink::loadTrace()
{
    const cModule *direction = getParentModule()->getSubmodule(getName());
    if (direction == nullptr || !direction->hasPar("trace") || direction->par("trace").stdstringValue().empty())
        return;
    const cPar& name = direction->par("trace");
    // As with xmldoc(), a name is relative to the file that gives it.
    const std::filesystem::path path =
        std::filesystem::path(opp_nulltoempty(name.getBaseDirectory())) / name.stdstringValue();
    std::ifstream file(path, std::ios::binary);
    if (!file || std::filesystem::is_directory(path))
        refuse(name, "cannot read the file " + path.string());
    trace = parseParameter(name, [&](const std::string& /*name*/) { return protocol::readTrace(file); });
}

simtime_t LossyLink::delayAt(simtime_t time) const
{
    const simtime_t own = std::prev(delays.upper_bound(std::max(time, SIMTIME_ZERO)))->second;
    return trace.delaySeconds ? simtime_t(trace.delaySeconds->at(toDuration(time), own.dbl())) : own;
}

cChannel::Result LossyLink::processMessage(cMessage *message, const SendOptions& options, simtime_t time)
{
    auto *frame = dynamic_cast<cPacket *>(message);
    if (frame == nullptr || options.isUpdate)
        return cDatarateChannel::processMessage(message, options, time);
    Result result = cDatarateChannel::processMessage(message, withDuration(options, *frame, time), time);
    if (isShaped()) {
        result.duration = result.remainingDuration = SIMTIME_ZERO;
        frame->setDuration(SIMTIME_ZERO);
        frame->setRemainingDuration(SIMTIME_ZERO);
    }
    setDelayOfFrame(result, time);
    if (countedAs)
        meter->onFrame(*countedAs, frame->getByteLength());
    decideLoss(*frame, time);
    return result;
}

SendOptions LossyLink::withDuration(SendOptions options, const cPacket& frame, simtime_t time)
{
    if (!trace.decidesRate())
        return isShapedBySender ? options.duration(SIMTIME_ZERO) : options;
    const protocol::Time start = toDuration(time);
    const auto bits = static_cast<double>(frame.getBitLength());
    const protocol::Time end = trace.opportunities ? trace.opportunities->take(start, frame.getByteLength())
                                                   : trace.bitsPerSecond->whenSummed(start, bits, getDatarate());
    return options.duration(std::max(toSimTime(end) - time, SIMTIME_ZERO));
}

// No frame overtakes another, however the delay changes.
void LossyLink::setDelayOfFrame(Result& result, simtime_t time)
{
    if (trace.delaySeconds)
        result.delay = delayAt(time + result.duration);
    if (jitter > 0)
        result.delay = std::max(result.delay + uniform(SIMTIME_ZERO, jitter), freeAt - time);
    // Frames bunch up when the delay falls. If they kept their distance, a busy link would keep its longest delay.
    result.delay = std::max(result.delay, freeAt - time - result.duration);
    freeAt = time + result.delay + result.duration;
}

void LossyLink::decideLoss(cPacket& frame, simtime_t time)
{
    const std::optional<IpHeader> ip = dropsFragments || onlyIpVersion != 0 ? outermostHeaderOf(frame) : std::nullopt;
    if (ip && onlyIpVersion != 0 && static_cast<int>(ip->version) != onlyIpVersion)
        throw cRuntimeError(
            "A packet to %s would cross %s, which carries IPv%d. Send it to %s, or if its sender is one of "
            "tunnelsim's, give that ipVersion = %d",
            ip->destination.str().c_str(), getParentModule()->getFullPath().c_str(), onlyIpVersion,
            inVersion(ipv4Of(ip->destination), static_cast<IpVersion>(onlyIpVersion)).str().c_str(), onlyIpVersion);
    const bool isBarred = down || (dropsFragments && ip && ip->isFragment);
    if (started)
        emit(FRAME_BYTES_SIGNAL, frame.getByteLength());
    if (isBarred || (started && (isInOutage(time) || losesAtRandom(time)))) {
        frame.setBitError(true);
        meter->onFrameLost();
        if (started)
            emit(FRAME_LOST_SIGNAL, true);
    }
}

bool LossyLink::isDown() const
{
    return down || (started && (isInOutage(simTime()) || lossRateAt(simTime()) == 1));
}

double LossyLink::lossRateAt(simtime_t time) const
{
    return trace.lossRate ? trace.lossRate->at(toDuration(time), lossRate) : lossRate;
}

bool LossyLink::losesAtRandom(simtime_t time)
{
    const double chance = loss.chance(lossRateAt(time), lossBurst);
    const bool isLost = chance > 0 && dblrand() < chance;
    loss.onFrame(isLost);
    return isLost;
}

bool LossyLink::isInOutage(simtime_t time) const
{
    const simtime_t elapsed = time - startedAt;
    return elapsed >= outageStart && elapsed - outageStart < outageDuration;
}

} // namespace tunnelsim
