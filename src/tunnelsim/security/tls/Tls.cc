#include "tunnelsim/security/tls/Tls.h"

#include "tunnelsim/security/tls/TlsConnection.h"
#include "tunnelsim/security/tls/rules/RecordSize.h"

namespace tunnelsim {

Define_Module(Tls);

namespace {
const simsignal_t HANDSHAKE_TIME_SIGNAL = cComponent::registerSignal("handshakeTime");
const simsignal_t HANDSHAKE_RESUMED_SIGNAL = cComponent::registerSignal("handshakeResumed");
const simsignal_t HANDSHAKE_BYTES_SIGNAL = cComponent::registerSignal("handshakeBytesSent");
const simsignal_t DATA_BYTES_SIGNAL = cComponent::registerSignal("dataBytesSent");
} // namespace

void Tls::initialize(int stage)
{
    SecurityLayer::initialize(stage);
    if (stage == INITSTAGE_LOCAL) {
        parameters = readParameters();
        process = Work::ofProcess(*this);
        process.require(protocol::allOperations(parameters.settings), par("suite"));
    }
    else if (stage == INITSTAGE_TRANSPORT_LAYER) {
        const Service below = serviceBelow();
        if (!below.reliable || !below.ordered)
            throw cRuntimeError(
                "TLS needs a carrier that is reliable and ordered: one missing record ends a connection");
    }
}

Service Tls::service() const
{
    Service service;
    service.maxMessageBytes = protocol::MAX_RECORD_PLAINTEXT;
    service.followsPathMtu = serviceBelow().followsPathMtu;
    return service;
}

std::unique_ptr<StackedConnection> Tls::makeConnection(protocol::Role role)
{
    return std::make_unique<TlsConnection>(*this, role,
                                           protocol::TlsEndpoint(role, parameters.settings, parameters.ticketBytes));
}

void Tls::recordHandshake(simtime_t startedAt, const protocol::HandshakeTerms& terms)
{
    announce(*this, terms.resumed ? "TLS is resumed" : "TLS is up");
    process.then([this, startedAt] { emit(HANDSHAKE_TIME_SIGNAL, simTime() - startedAt); });
    emit(HANDSHAKE_RESUMED_SIGNAL, terms.resumed);
}

void Tls::recordSent(const protocol::Record& record)
{
    emit(record.content == protocol::Content::ApplicationData ? DATA_BYTES_SIGNAL : HANDSHAKE_BYTES_SIGNAL,
         record.wireBytes);
}

void Tls::keepTicket(int bytes)
{
    parameters.keepTicket(bytes);
}

} // namespace tunnelsim
