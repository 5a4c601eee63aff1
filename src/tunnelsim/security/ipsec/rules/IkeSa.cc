#include "tunnelsim/security/ipsec/rules/IkeSa.h"

namespace tunnelsim::protocol::ipsec {

namespace {
constexpr double BACKOFF = 1.8;
constexpr std::chrono::seconds HALF_OPEN_LIMIT{30};
/// strongSwan waits so long for further changes of its addresses.
constexpr std::chrono::milliseconds ROAMING_DELAY{100};

Duration scaled(Duration duration, double factor)
{
    return std::chrono::round<Duration>(duration * factor);
}

/// Notes a fragment, and returns whether its message is whole now.
bool completes(std::set<int>& fragments, const IkeMessage& message)
{
    fragments.insert(message.fragment);
    return static_cast<int>(fragments.size()) == message.fragments;
}
} // namespace

// From the owner

void IkeSa::initiate(Time now, const Ends& ends)
{
    spend({settings.terms.group->operation});
    ownAddress = ends.first.ip;
    request(now, makeWithPath(Kind::Init, ends));
}

void IkeSa::onPathChanged(Time now, const Ends& ends)
{
    // Without any route, it waits for one.
    if (role == Role::Server || ends.first.ip == 0 || std::exchange(ownAddress, ends.first.ip) == ends.first.ip ||
        !isEstablished())
        return;
    isMoving = true;
    probeAt = now + ROAMING_DELAY;
}

void IkeSa::close(Time now)
{
    wantsToClose = true;
    requestWhatIsDue(now);
}

void IkeSa::onTime(Time now)
{
    if (state == State::Ended)
        return;
    if (now >= halfOpenUntil)
        end("the initiator has not authenticated itself in time");
    else if (pending && now >= pending->dueAt)
        retransmit(now);
    if (isEstablished() && now >= probeAt) {
        probeAt = Time::max();
        // A request that is under way serves as the test.
        if (pending)
            send(now, pending->datagrams);
        else
            request(now, make(Kind::Liveness));
    }
    requestWhatIsDue(now);
    if (now >= keepAliveAt())
        send(now, {make(Kind::NatKeepAlive)});
}

Time IkeSa::deadline() const
{
    if (state == State::Ended)
        return Time::max();
    const Time livenessAt = isEstablished() ? later(lastHeardAt, settings.livenessDelay) : Time::max();
    return std::min({halfOpenUntil, probeAt, keepAliveAt(), pending ? pending->dueAt : std::min(rekeyAt, livenessAt)});
}

// RFC 3948, section 4.
Time IkeSa::keepAliveAt() const
{
    return isBehindNat && state != State::Ended ? later(lastSentAt, settings.natKeepAlive) : Time::max();
}

std::optional<ChildSas::Stamp> IkeSa::protect(Time now)
{
    const std::optional<ChildSas::Stamp> stamp = isEstablished() && !isMoving ? children.protect(now) : std::nullopt;
    if (stamp)
        lastSentAt = now;
    return stamp;
}

ChildSas::Verdict IkeSa::admit(Time now, const ChildSas::Stamp& stamp)
{
    const ChildSas::Verdict verdict = isEstablished() ? children.admit(now, stamp) : ChildSas::Verdict::NoKeys;
    if (verdict == ChildSas::Verdict::Accepted)
        lastHeardAt = now;
    return verdict;
}

// This end's requests

IkeMessage IkeSa::make(Kind kind, int child) const
{
    IkeMessage message;
    message.kind = kind;
    message.child = child;
    message.isFromInitiator = role == Role::Client;
    message.terms = settings.terms;
    return message;
}

IkeMessage IkeSa::makeWithPath(Kind kind, const Ends& ends) const
{
    IkeMessage message = make(kind);
    // A hash that matches nothing makes the peer believe in a NAT.
    message.source = settings.forcesUdp ? Address{} : ends.first;
    message.destination = ends.second;
    return message;
}

void IkeSa::request(Time now, IkeMessage message)
{
    message.id = nextId++;
    pending = Request{datagramsOf(std::move(message)), settings.firstTimeout, later(now, settings.firstTimeout)};
    send(now, pending->datagrams);
}

void IkeSa::send(Time now, const std::vector<IkeMessage>& datagrams)
{
    output.messages.insert(output.messages.end(), datagrams.begin(), datagrams.end());
    lastSentAt = now;
}

void IkeSa::spend(const std::vector<std::string>& operations)
{
    output.operations.insert(output.operations.end(), operations.begin(), operations.end());
}

void IkeSa::retransmit(Time now)
{
    if (pending->retransmissions++ == settings.retransmissions) {
        end(wantsToClose ? "" : std::string("the peer has not answered ") + pending->datagrams.front().name());
        return;
    }
    pending->timeout = scaled(pending->timeout, BACKOFF);
    pending->dueAt = later(now, pending->timeout);
    send(now, pending->datagrams);
    output.events.push_back(Event::Retransmitted);
}

void IkeSa::requestWhatIsDue(Time now)
{
    if (pending || !isEstablished())
        return;
    if (wantsToClose)
        request(now, make(Kind::Delete));
    else if (now >= rekeyAt)
        request(now, make(Kind::Rekey, children.newest() + 1));
    else if (now >= later(lastHeardAt, settings.livenessDelay))
        request(now, make(Kind::Liveness));
}

// From the peer

void IkeSa::receive(Time now, const IkeMessage& message, const Ends& ends)
{
    if (state == State::Ended || message.kind == Kind::NatKeepAlive)
        return;
    lastHeardAt = now;
    if (message.isResponse) {
        if (pending && message.id + 1 == nextId && completes(pending->answerFragments, message))
            onResponse(now, message, ends);
    }
    // An initiator has no use for a request until it knows who has answered it.
    else if (message.id == nextPeerId && (isEstablished() || role == Role::Server)) {
        if (completes(requestFragments, message))
            onRequest(now, message, ends);
    }
    // Section 2.1, and RFC 7383, section 2.6.1.
    else if (message.id + 1 == nextPeerId && message.fragment == 1)
        send(now, lastResponse);
    requestWhatIsDue(now);
}

void IkeSa::onRequest(Time now, const IkeMessage& message, const Ends& ends)
{
    IkeMessage response = make(message.kind, message.child);
    switch (message.kind) {
    case Kind::Init:
        detectNat(message, ends);
        spend({settings.terms.group->operation, settings.terms.group->operation});
        response = makeWithPath(Kind::Init, ends);
        halfOpenUntil = now + HALF_OPEN_LIMIT;
        break;
    case Kind::Auth:
        spend(message.terms.toVerify());
        spend(settings.terms.toSign());
        addChild(now);
        break;
    case Kind::Move:
        detectNat(message, ends);
        response = makeWithPath(Kind::Move, ends);
        output.events.push_back(Event::Moved);
        break;
    case Kind::Rekey: response = answerRekey(now, message.child); break;
    case Kind::DeleteChild: children.retire(now, message.child); break;
    case Kind::Delete: end(""); break;
    default: break;
    }
    response.isResponse = true;
    response.id = nextPeerId++;
    requestFragments.clear();
    lastResponse = datagramsOf(std::move(response));
    send(now, lastResponse);
}

// It goes on sending with the old SA until the peer deletes that, and so shows that it has the new one.
IkeMessage IkeSa::answerRekey(Time now, int child)
{
    IkeMessage response = make(Kind::Rekey, child);
    const bool winsCollision = role == Role::Client && pending && pending->datagrams.front().kind == Kind::Rekey;
    response.isRefusal = winsCollision || child != children.newest() + 1;
    if (!response.isRefusal)
        addChild(now);
    return response;
}

void IkeSa::onResponse(Time now, const IkeMessage& message, const Ends& ends)
{
    pending.reset();
    switch (message.kind) {
    case Kind::Init:
        if (!detectNat(message, ends))
            return;
        spend({settings.terms.group->operation});
        spend(settings.terms.toSign());
        request(now, make(Kind::Auth));
        break;
    case Kind::Auth:
        spend(message.terms.toVerify());
        addChild(now);
        break;
    case Kind::Move:
        if (detectNat(message, ends))
            output.events.push_back(Event::Moved);
        break;
    case Kind::Rekey: onRekeyAnswered(now, message); break;
    case Kind::DeleteChild: children.retire(now, message.child); break;
    case Kind::Delete: end(""); break;
    default: break;
    }
    if (isMoving && probeAt == Time::max() && !pending && isEstablished()) {
        isMoving = false;
        request(now, makeWithPath(Kind::Move, ends));
    }
}

void IkeSa::onRekeyAnswered(Time now, const IkeMessage& message)
{
    if (message.child <= children.newest()) // The peer's own request has made it meanwhile.
        return;
    if (message.isRefusal) {
        rekeyAt = later(now, settings.firstTimeout);
        return;
    }
    addChild(now);
    children.stopSendingBefore(message.child);
    request(now, make(Kind::DeleteChild, message.child - 1));
}

// Section 2.23.
bool IkeSa::detectNat(const IkeMessage& message, const Ends& ends)
{
    isBehindNat = message.destination.ip != ends.first.ip;
    isPeerBehindNat = message.source.ip != ends.second.ip;
    const bool isHopeless = role == Role::Client && usesUdp() && settings.terms.child.protocol == Protocol::Ah;
    if (isHopeless)
        end(AH_MEETS_NAT);
    return !isHopeless;
}

void IkeSa::addChild(Time now)
{
    children.add(now, settings.lifeTime);
    // Each end draws its own time, so that their requests seldom collide (section 2.8.1).
    if (settings.rekeyTime != Duration::max()) {
        const Duration spread = std::min(settings.lifeTime - settings.rekeyTime, settings.rekeyTime / 2);
        rekeyAt = later(now, settings.rekeyTime - scaled(spread, random()));
    }
    output.events.push_back(isEstablished() ? Event::Rekeyed : Event::Established);
    state = State::Established;
    halfOpenUntil = Time::max();
}

void IkeSa::end(std::string why)
{
    state = State::Ended;
    reason = std::move(why);
    pending.reset();
    output.events.push_back(Event::Ended);
}

} // namespace tunnelsim::protocol::ipsec
