#include "tunnelsim/security/dtls/DtlsServer.h"

#include "tunnelsim/common/HostLifecycle.h"
#include "tunnelsim/common/Turns.h"
#include "tunnelsim/security/dtls/Dtls.h"

namespace tunnelsim {

namespace {
const simsignal_t SESSIONS_SIGNAL = cComponent::registerSignal("sessions");
const simsignal_t COOKIE_SENT_SIGNAL = cComponent::registerSignal("cookieSent");
const simsignal_t UNKNOWN_RECORD_SIGNAL = cComponent::registerSignal("unknownRecord");
const simsignal_t REFUSED_HELLO_SIGNAL = cComponent::registerSignal("refusedHello");
} // namespace

DtlsServer::DtlsServer(Dtls& module, ITransport::Acceptor acceptor)
    : module(module), acceptor(std::move(acceptor)), socket(module.carrier().openSocket(true, *this)),
      table(module.parameters().maxSessions, module.parameters().cookies, randomBits(module),
            module.parameters().tls.settings)
{
}

void DtlsServer::onDatagram(const ChunkPtr& data, const UdpPeer& source)
{
    for (const dtls::Record& record : recordsOf(data, module))
        receive(record, toAddress(source));
}

void DtlsServer::receive(const dtls::Record& record, dtls::Address source)
{
    using Kind = dtls::SessionTable::Route::Kind;
    const dtls::SessionTable::Route route = table.route(record, source);
    switch (route.kind) {
    case Kind::Session: sessions.at(route.session).receive(record, source); break;
    case Kind::NewSession:
        if (route.displaced)
            sessions.at(*route.displaced).end("a new session has taken its place");
        add(record, source).receive(record, source);
        break;
    case Kind::Cookie:
        module.emit(COOKIE_SENT_SIGNAL, true);
        module.transmit(socket, {source, {route.reply}});
        break;
    case Kind::Unknown: module.emit(UNKNOWN_RECORD_SIGNAL, true); break;
    case Kind::Full: module.emit(REFUSED_HELLO_SIGNAL, true); break;
    }
}

DtlsServer::Session& DtlsServer::add(const dtls::Record& hello, dtls::Address source)
{
    uint32_t connectionId = 0;
    do
        connectionId = static_cast<uint32_t>(randomBits(module) % module.parameters().connectionIds);
    while (!table.isFree(connectionId));
    const uint64_t number = table.add(hello, source, connectionId);
    module.emit(SESSIONS_SIGNAL, static_cast<intval_t>(table.size()));
    return sessions.try_emplace(number, *this, number, source, connectionId).first->second;
}

void DtlsServer::onIcmp(const UdpPeer& peer, std::optional<int> tooBigFor)
{
    if (const std::optional<uint64_t> session = table.sessionAt(toAddress(peer)))
        sessions.at(*session).receiveIcmp(tooBigFor);
}

void DtlsServer::onRoutesChanged()
{
    for (auto session = sessions.begin(); session != sessions.end();)
        (session++)->second.followRoute();
}

void DtlsServer::onWritable()
{
    forEachInTurn(sessions, turn, [](Session& session) { session.onRoom(); });
}

void DtlsServer::onHostDown()
{
    while (!sessions.empty())
        sessions.begin()->second.end(HOST_DOWN);
}

DtlsServer::Session::Session(DtlsServer& server, uint64_t number, dtls::Address peer, uint32_t connectionId)
    : DtlsConnection(server.module), server(server), number(number)
{
    startSession(protocol::Role::Server, server.socket, peer, connectionId);
}

void DtlsServer::Session::onPeerConfirmed()
{
    server.table.confirm(number, endpoint->peer());
    if (above == nullptr)
        above = server.acceptor(*this);
}

void DtlsServer::Session::remove()
{
    server.table.remove(number);
    module.emit(SESSIONS_SIGNAL, static_cast<intval_t>(server.table.size()));
    server.sessions.erase(uint64_t{number});
}

} // namespace tunnelsim
