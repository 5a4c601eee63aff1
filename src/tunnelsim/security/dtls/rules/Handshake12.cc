#include "tunnelsim/security/dtls/rules/Handshake12.h"

#include <utility>

namespace tunnelsim::protocol::dtls {

void Handshake12::receive(Time now, const Record& record)
{
    const Fragment& fragment = record.fragment;
    if (record.content == Content::HelloVerifyRequest)
        onCookie(now, fragment);
    else if (record.content == answered) {
        // The peer repeats its flight, so it lacks ours. Only its last fragment counts, or each would bring a copy.
        flightIsDue = flightIsDue || fragment.endsMessage();
    }
    else if (!isComplete() && fragment.fields) {
        if (record.content == Content::ClientHello && epoch == 0)
            messagesSent = std::max(messagesSent, fragment.messageSequence); // a HelloVerifyRequest went before
        received.add(fragment);
        advance(now);
    }
}

void Handshake12::onCookie(Time now, const Fragment& request)
{
    const bool awaitsServerHello = role == Role::Client && flightIndex == 1 && messageIndex == 0;
    if (awaitsServerHello && own.cookie != request.fields->cookie) {
        own.cookie = request.fields->cookie;
        sendFlight(now, {Content::ClientHello});
    }
}

bool Handshake12::onMessage(Time /*now*/, Content content, const HandshakeFields& /*fields*/)
{
    if (content == Content::ClientHello || content == Content::ServerHello)
        addEpoch(epoch + 1);
    else if (content == Content::ChangeCipherSpec)
        records.readEpoch = epoch + 1;
    keysAreKnown = keysAreKnown || own.terms.resumed || content == Content::ServerHelloDone ||
                   content == Content::ClientKeyExchange;
    // The dissertation's identifier begins when the sending side changes after the hellos (Seggelmann, section 7.4.2).
    if (content != Content::ClientHello || peerHello.connectionIdBytes > 0)
        usePeerConnectionId();
    return true;
}

void Handshake12::onComplete(Time /*now*/)
{
    timer.stop();
    records.oldestReadEpoch = std::max(1, records.readEpoch + 1 - acceptedEpochs);
}

void Handshake12::sendFlight(Time now, const std::vector<Content>& contents)
{
    const auto fields = std::make_shared<const HandshakeFields>(own);
    flight.clear();
    for (const Content content : contents) {
        flight.push_back(makeMessage(content, records.writeEpoch, fields));
        records.writeEpoch += content == Content::ChangeCipherSpec ? 1 : 0;
    }
    flightIsDue = true;
    timesSent = 0;
    timer.start(now);
}

void Handshake12::onTime(Time now)
{
    if (now < timer.deadline())
        return;
    flightIsDue = timer.backOff(now);
    timedOut = !flightIsDue;
}

std::vector<Datagram> Handshake12::takeDatagrams(Time /*now*/, int datagramBytes)
{
    if (!std::exchange(flightIsDue, false) || flight.empty())
        return {};
    timesSent++;
    return packFlight(flight, datagramBytes, records);
}

} // namespace tunnelsim::protocol::dtls
