#include "tunnelsim/security/wireguard/rules/WireGuardPeer.h"

#include "tunnelsim/security/wireguard/rules/CookieChecker.h"

namespace tunnelsim::protocol::wireguard {

using namespace std::chrono_literals;

namespace {
constexpr Duration REKEY_TIMEOUT = 5s;
constexpr Duration KEEPALIVE_TIMEOUT = 10s;
constexpr Duration REKEY_AFTER = 120s;
constexpr Duration REJECT_AFTER = 180s;
constexpr Duration ERASE_AFTER = 3 * REJECT_AFTER;
/// Linux makes one more attempt than 90 s hold.
constexpr int MOST_RETRIES = 19;
constexpr size_t MOST_STAGED = 128;

/// Clears a timer that has expired.
bool takeIfDue(Time& timer, Time now)
{
    return timer <= now && std::exchange(timer, Time::max()) <= now;
}
} // namespace

bool Peer::Session::hasExpired(Time now) const
{
    return now - madeAt >= REJECT_AFTER;
}

// Sending

void Peer::send(Time now, int bytes, std::any data)
{
    dropStaged(MOST_STAGED);
    Message& message = staged.emplace_back();
    message.plaintextBytes = bytes;
    message.data = std::move(data);
    sendStaged(now);
}

void Peer::sendKeepAlive(Time now)
{
    if (staged.empty())
        staged.emplace_back();
    sendStaged(now);
}

void Peer::sendStaged(Time now)
{
    if (staged.empty())
        return;
    if (!hasSession(now)) {
        initiate(now);
        return;
    }
    for (; !staged.empty(); staged.pop_front()) {
        Message& message = messages.emplace_back(std::move(staged.front()));
        message.client = client;
        message.receiver = current->peerIndex;
        message.counter = current->sent++;
        if (message.plaintextBytes > 0 && newHandshakeAt == Time::max())
            newHandshakeAt = now + KEEPALIVE_TIMEOUT + REKEY_TIMEOUT + jitter();
    }
    noteSent(now);
    if (current->isInitiator && now - current->madeAt >= REKEY_AFTER)
        initiate(now);
}

void Peer::dropStaged(size_t keep)
{
    for (; staged.size() > keep; staged.pop_front())
        if (staged.front().plaintextBytes > 0)
            events.push_back({Event::Kind::Dropped});
}

void Peer::noteSent(Time now)
{
    keepAliveAt = Time::max();
    persistentAt = later(now, persistentKeepAlive);
}

// The handshake

// Each new reason for a handshake starts the count of attempts again.
void Peer::initiate(Time now)
{
    retries = 0;
    sendInitiation(now);
}

void Peer::sendInitiation(Time now)
{
    if (now < nextInitiationAt)
        return;
    if (!isShakingHands())
        handshakeStart = now;
    Message initiation{Type::Initiation};
    initiation.timestamp = now;
    sendHandshake(now, initiation);
    retryAt = now + REKEY_TIMEOUT + jitter();
}

void Peer::sendHandshake(Time now, Message message)
{
    message.client = client;
    message.sender = handshakeIndex = static_cast<uint32_t>(randomBits());
    if (now < cookieExpiresAt)
        message.cookie = cookie;
    awaitsResponse = message.type == Type::Initiation;
    nextInitiationAt = now + REKEY_TIMEOUT;
    messages.push_back(std::move(message));
    noteSent(now);
}

void Peer::retry(Time now)
{
    if (retries++ < MOST_RETRIES && now >= nextInitiationAt) {
        events.push_back({Event::Kind::Retried});
        sendInitiation(now);
        return;
    }
    retryAt = Time::max();
    if (retries <= MOST_RETRIES) // It has answered the peer's initiation meanwhile.
        return;
    keepAliveAt = Time::max();
    dropStaged(0);
    if (eraseKeysAt == Time::max())
        eraseKeysAt = now + ERASE_AFTER;
    events.push_back({Event::Kind::GaveUp});
}

bool Peer::onInitiation(Time now, const Message& initiation)
{
    if (initiation.timestamp <= latestTimestamp)
        return false;
    latestTimestamp = initiation.timestamp;
    if (!isShakingHands())
        handshakeStart = now;
    sendHandshake(now, {Type::Response, client, 0, initiation.sender});
    next = Session{handshakeIndex, initiation.sender, false, now};
    previous.reset();
    eraseKeysAt = now + ERASE_AFTER;
    return true;
}

bool Peer::onResponse(Time now, const Message& response)
{
    if (response.receiver != handshakeIndex || !std::exchange(awaitsResponse, false))
        return false;
    previous = next ? std::exchange(next, std::nullopt) : current;
    current = Session{handshakeIndex, response.sender, true, now};
    eraseKeysAt = now + ERASE_AFTER;
    onHandshakeDone(now);
    sendKeepAlive(now); // The responder waits for a first packet.
    return true;
}

void Peer::onHandshakeDone(Time now)
{
    retryAt = newHandshakeAt = Time::max();
    retries = 0;
    hasRenewedLate = false;
    events.push_back({Event::Kind::HandshakeDone, now - handshakeStart});
}

// Receiving

bool Peer::receive(Time now, const Message& message)
{
    switch (message.type) {
    case Type::Initiation:
        if (!onInitiation(now, message))
            return false;
        newHandshakeAt = Time::max();
        return true;
    case Type::Response: return onResponse(now, message);
    case Type::Data: return onData(now, message);
    case Type::CookieReply: break;
    }
    // The cookie serves the next attempt, which comes no sooner for it.
    if (message.receiver == handshakeIndex) {
        cookie = message.cookie;
        cookieExpiresAt = now + COOKIE_LIFETIME - REKEY_TIMEOUT;
    }
    return false;
}

bool Peer::onData(Time now, const Message& data)
{
    const auto isFor = [&](const std::optional<Session>& one) { return one && one->ownIndex == data.receiver; };
    std::optional<Session>& session = isFor(current) ? current : isFor(next) ? next : previous;
    if (!isFor(session) || session->hasExpired(now) || !session->received.isFresh(data.counter))
        return false;
    session->received.mark(data.counter);
    if (&session == &next) {
        previous = std::exchange(current, std::exchange(next, std::nullopt));
        onHandshakeDone(now);
        sendStaged(now);
    }
    // An initiator that only receives renews the keys just before they expire.
    const bool isLate =
        current->isInitiator && now - current->madeAt >= REJECT_AFTER - KEEPALIVE_TIMEOUT - REKEY_TIMEOUT;
    if (isLate && !std::exchange(hasRenewedLate, true))
        initiate(now);
    newHandshakeAt = Time::max();
    persistentAt = later(now, persistentKeepAlive);
    if (data.plaintextBytes > 0 && keepAliveAt != Time::max())
        needsAnotherKeepAlive = true;
    else if (data.plaintextBytes > 0)
        keepAliveAt = now + KEEPALIVE_TIMEOUT;
    return true;
}

// Timers

void Peer::onTime(Time now)
{
    if (takeIfDue(eraseKeysAt, now)) {
        previous = current = next = std::nullopt;
        awaitsResponse = false;
    }
    if (retryAt <= now)
        retry(now);
    if (takeIfDue(keepAliveAt, now)) {
        sendKeepAlive(now);
        if (std::exchange(needsAnotherKeepAlive, false))
            keepAliveAt = now + KEEPALIVE_TIMEOUT;
    }
    if (takeIfDue(newHandshakeAt, now))
        initiate(now);
    if (takeIfDue(persistentAt, now))
        sendKeepAlive(now);
}

// It keeps two ends from initiating at the same moment again and again.
Duration Peer::jitter()
{
    return Duration(randomBits() % (Duration(1s).count() / 3));
}

} // namespace tunnelsim::protocol::wireguard
