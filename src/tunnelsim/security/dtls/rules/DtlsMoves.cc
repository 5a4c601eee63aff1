// How an Endpoint follows its peer to a new address.

#include "tunnelsim/security/dtls/rules/DtlsEndpoint.h"

namespace tunnelsim::protocol::dtls {

void Endpoint::followMove(Time now, const Record& record, Address source)
{
    const bool isNewest = pathCheck.takeIfNewest(record);
    // A response tells of no move, or a forged source could keep an exchange going.
    if (source == peerAddress || record.content == Content::HeartbeatResponse ||
        record.content == Content::PathResponse)
        return;
    if (settings.mobility) {
        if (!verifier.isStraggler(record) && mayRequest())
            sendHeartbeat(now, Content::HeartbeatRequest, verifier.challenge(now, source), source);
    }
    else if (isNewest && !isInHandshake() && !handshake->peer().checksPaths)
        moveTo(source, {});
    else if (const std::optional<uint64_t> cookie = isNewest ? pathCheck.challenge(now, source) : std::nullopt)
        sendPathMessage(Content::PathChallenge, *cookie, source);
}

void Endpoint::onPathMessage(Time now, const Record& record, Address source)
{
    if (closed)
        return;
    if (record.content == Content::PathChallenge) {
        sendPathMessage(Content::PathResponse, record.pathCookie, source);
        heartbeats.onChallenged();
    }
    else if (const std::optional<Duration> roundTrip = pathCheck.verify(now, record, source))
        moveTo(source, *roundTrip);
}

void Endpoint::moveTo(Address address, Duration verification)
{
    peerAddress = address;
    if (mayRequest())
        heartbeats.onPathChanged();
    events.push_back({Event::Kind::AddressVerified, verification});
}

void Endpoint::sendPathMessage(Content type, uint64_t cookie, Address to)
{
    Record record = records.protect(type, PathCheck::MESSAGE_BYTES, records.writeEpoch);
    record.pathCookie = cookie;
    write(std::move(record), to);
}

} // namespace tunnelsim::protocol::dtls
