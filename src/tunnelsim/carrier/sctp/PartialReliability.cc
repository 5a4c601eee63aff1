#include "tunnelsim/carrier/sctp/PartialReliability.h"

#include "tunnelsim/carrier/sctp/SctpChunks.h"

namespace tunnelsim {

void PartialReliability::abandon(const SctpMessage& message)
{
    retransmissions.forget(message);
    const std::vector<uint32_t>& tsns = message.tsns;
    for (auto first = tsns.begin(); first != tsns.end();) {
        const auto gap =
            std::adjacent_find(first, tsns.end(), [](uint32_t tsn, uint32_t next) { return next != tsn + 1; });
        const auto last = gap != tsns.end() ? gap : tsns.end() - 1;
        if (*last > retransmissions.cumulativeAck())
            abandoned.add({*first, *last, message.delivery.stream,
                           message.delivery.ordered ? std::optional(message.ssn) : std::nullopt, message.id});
        first = last + 1;
    }
}

void PartialReliability::settle()
{
    if (!abandoned.onCumulativeAck(retransmissions.cumulativeAck()))
        return;
    if (timer.isSet())
        paths.onAcknowledged(forwardedOn);
    timer.cancel();
}

// This follows RFC 3758, section 3.5, C3 to C5. A chunk that says nothing new waits a round trip.
void PartialReliability::sendForwardTsn()
{
    const std::optional<protocol::ForwardTsn> forward =
        abandoned.forwardFrom(retransmissions.cumulativeAck(),
                              [this](int64_t tsn) { return retransmissions.isSettled(static_cast<uint32_t>(tsn)); });
    if (!forward)
        return;
    const bool isRepeat = forward->newCumulativeTsn == forwardedTsn && timer.isSet();
    if (isRepeat && !inetPaths.hasHadRoundTripSince(forwardedOn, forwardedAt))
        return;
    forwardedTsn = forward->newCumulativeTsn;
    forwardedAt = simTime();
    forwardedOn = paths.monitor().current();
    inetPaths.sendChunk(makeForwardTsn(*forward), "FORWARD-TSN", inetPaths.address(forwardedOn));
    timer.setNoLaterThan(simTime() + inetPaths.rto(forwardedOn));
}

void PartialReliability::onTimeout()
{
    context.options.log([&] {
        EV_WARN << "The FORWARD-TSN up to TSN " << forwardedTsn << " had no answer from "
                << inetPaths.address(forwardedOn) << "\n";
    });
    paths.onControlTimeout(forwardedOn);
    context.update();
}

} // namespace tunnelsim
