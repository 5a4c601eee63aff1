#include "tunnelsim/security/ssh/rules/SshTransport.h"

#include <utility>

namespace tunnelsim::protocol::ssh {

namespace {
// Lines and lists that are free text have the lengths of OpenSSH 9.2's defaults.
constexpr int64_t VERSION_LINE = 41;
constexpr int64_t CLIENT_KEXINIT = 1547;
constexpr int64_t SERVER_KEXINIT = 1074;
constexpr int64_t EXT_INFO = 287;

constexpr int64_t text(std::string_view value)
{
    return stringBytes(static_cast<int64_t>(value.size()));
}

constexpr int64_t SERVICE = 1 + text("ssh-userauth");
constexpr int64_t AUTHENTICATION_HEADER = 1 + text("user") + text("ssh-connection");
constexpr int64_t AUTHENTICATION_FAILURE = 1 + text("publickey,password,keyboard-interactive") + 1;
constexpr int64_t DISCONNECT = 1 + 4 + text("disconnected by user") + text("");
} // namespace

std::string TransportSettings::proposal() const
{
    const std::string mac = format.cipher->tagBytes > 0 ? "" : std::string(", ") + format.mac->name;
    return std::string(keyExchange->name) + ", " + hostKey->name + ", " + format.cipher->name + mac +
           (format.reorderable ? ", channels on streams" : ", one stream");
}

Transport::Transport(Role role, const TransportSettings& settings)
    : role(role), settings(settings), numbering(settings.format.reorderable), orderCheck(settings.format.reorderable)
{
    format.reorderable = settings.format.reorderable;
    output.push_back({{Type::Version, VERSION_LINE}, {}, VERSION_LINE});
}

bool Transport::receive(const Packet& packet)
{
    const Type type = packet.message.type;
    if (isDisconnected())
        return false;
    if (type == Type::Version) {
        drainThen(Phase::DrainingToRekey);
        return false;
    }
    if (!orderCheck.accept(packet) || (peerIsExchanging && layerOf(type) != Layer::Transport)) {
        failureReason = std::string(nameOf(type)) + " arrived out of order";
        phase = Phase::Disconnected;
        return false;
    }
    if (layerOf(type) == Layer::Connection) {
        if ((bytesReceived += packet.wireBytes) >= settings.rekeyBytes)
            rekey();
        return true;
    }
    if (type == Type::Disconnect)
        phase = Phase::Disconnected;
    else if (type >= Type::KexInit && type <= Type::KexDhReply)
        onKeyExchange(type);
    else
        onAuthentication(type);
    return false;
}

void Transport::onKeyExchange(Type type)
{
    if (type == Type::KexInit) {
        peerIsExchanging = true;
        if (phase == Phase::Exchanging)
            sendDhInitIfDue();
        else if (phase != Phase::DrainingNewKeys)
            drainThen(Phase::DrainingToRekey);
    }
    else if (type == Type::NewKeys) {
        peerIsExchanging = false;
        bytesSent = bytesReceived = 0;
        if (role == Role::Client && !authenticated)
            send(Type::ServiceRequest, SERVICE);
        drainThen(Phase::DrainingNewKeys);
    }
    else {
        const KeyExchange& exchange = *settings.keyExchange;
        if (type == Type::KexDhReply) {
            spend(exchange.toFinish());
            operations.push_back(settings.hostKey->verifying());
        }
        else {
            spend(exchange.toAnswer());
            operations.push_back(settings.hostKey->signing());
            send(Type::KexDhReply, 1 + stringBytes(settings.hostKey->publicKeyBytes) +
                                       stringBytes(settings.keyExchange->serverShareBytes) +
                                       stringBytes(settings.hostKey->signatureBytes));
        }
        send(Type::NewKeys, 1);
        format = settings.format;
        hasKeys = true;
        if (role == Role::Server && !authenticated)
            send(Type::ExtInfo, EXT_INFO);
    }
}

// As OpenSSH: learn the methods, ask whether the key would do, then sign with it and bind that to the host's key.
void Transport::onAuthentication(Type type)
{
    const Key& key = *settings.userKey;
    const int64_t keyBytes = stringBytes(key.algorithmNameBytes) + stringBytes(key.publicKeyBytes);
    switch (type) {
    case Type::ServiceRequest: send(Type::ServiceAccept, SERVICE); break;
    case Type::ServiceAccept: send(Type::UserAuthRequest, AUTHENTICATION_HEADER + text("none")); break;
    case Type::UserAuthFailure:
        send(Type::UserAuthRequest, AUTHENTICATION_HEADER + text("publickey") + 1 + keyBytes);
        break;
    case Type::UserAuthPkOk:
        operations.push_back(key.signing());
        send(Type::UserAuthRequest, AUTHENTICATION_HEADER + text("publickey-hostbound-v00@openssh.com") + 1 + keyBytes +
                                        stringBytes(settings.hostKey->publicKeyBytes) +
                                        stringBytes(key.signatureBytes));
        break;
    case Type::UserAuthRequest:
        authenticated = ++authenticationRequests == 3;
        if (authenticated) {
            operations.push_back(key.verifying());
            send(Type::UserAuthSuccess, 1);
        }
        else if (authenticationRequests == 2)
            send(Type::UserAuthPkOk, 1 + keyBytes);
        else
            send(Type::UserAuthFailure, AUTHENTICATION_FAILURE);
        break;
    case Type::UserAuthSuccess: authenticated = true; break;
    default: break;
    }
}

const char *Transport::phaseName() const
{
    switch (phase) {
    case Phase::Versions: return "awaits the version";
    case Phase::Exchanging: return "exchanges keys";
    case Phase::Keyed: return authenticated ? format.cipher->name : "authenticates";
    case Phase::Disconnected: return "disconnected";
    default: return "waits for sender-dry";
    }
}

void Transport::rekey()
{
    if (isOpen())
        drainThen(Phase::DrainingToRekey);
}

bool Transport::answerWaitingKexInit()
{
    const bool isWaiting = isOpen() && peerIsExchanging;
    if (isWaiting)
        rekey();
    return isWaiting;
}

void Transport::disconnect()
{
    wantsToDisconnect = true;
    if (phase == Phase::Keyed)
        drainThen(Phase::DrainingToEnd);
}

void Transport::drainThen(Phase draining)
{
    phase = draining;
    // Before authentication everything takes stream 0.
    if (!format.reorderable || !authenticated)
        onSenderDry();
}

void Transport::onSenderDry()
{
    if (phase == Phase::DrainingToRekey) {
        phase = Phase::Exchanging;
        send(Type::KexInit, role == Role::Client ? CLIENT_KEXINIT : SERVER_KEXINIT);
        sendDhInitIfDue();
    }
    else if (phase == Phase::DrainingNewKeys && !wantsToDisconnect)
        phase = Phase::Keyed;
    else if (phase == Phase::DrainingNewKeys || phase == Phase::DrainingToEnd) {
        phase = Phase::Disconnected;
        send(Type::Disconnect, DISCONNECT);
    }
}

void Transport::sendDhInitIfDue()
{
    if (role == Role::Client && peerIsExchanging) {
        spend(settings.keyExchange->toOffer());
        send(Type::KexDhInit, 1 + stringBytes(settings.keyExchange->clientShareBytes));
    }
}

Packet Transport::seal(const Message& message)
{
    const Packet packet = pack(message);
    if ((bytesSent += packet.wireBytes) >= settings.rekeyBytes)
        rekey();
    return packet;
}

std::vector<Packet> Transport::takeOutput()
{
    return std::exchange(output, {});
}

std::vector<std::string> Transport::takeOperations()
{
    return std::exchange(operations, {});
}

void Transport::send(Type type, int64_t payloadBytes)
{
    output.push_back(pack({type, payloadBytes}));
}

Packet Transport::pack(const Message& message)
{
    return {message, numbering.next(message), format.wireBytes(message.payloadBytes), hasKeys};
}

} // namespace tunnelsim::protocol::ssh
