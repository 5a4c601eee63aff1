#include "tunnelsim/security/tls/rules/TlsEndpoint.h"

#include "tunnelsim/security/tls/rules/RecordSize.h"

#include <algorithm>
#include <stdexcept>

namespace tunnelsim::protocol {

TlsEndpoint::TlsEndpoint(Role role, const TlsSettings& settings, int ticketBytes)
    : role(role), terms(initialTerms(role, settings, ticketBytes)), flights(handshakeFlights(terms))
{
    sendOwnFlights();
}

bool TlsEndpoint::receive(const Record& record)
{
    if (!failureReason.empty() || peerClosed)
        return false;
    if (record.sequenceNumber != recordsReceived++)
        fail("bad record MAC");
    else if (record.content == Content::FatalAlert)
        failureReason = "the peer sent a fatal alert";
    else if (record.content == Content::CloseNotify)
        peerClosed = true;
    else if (record.content != Content::ApplicationData)
        receiveHandshake(record);
    else if (established)
        return true;
    else
        fail("application data during the handshake");
    return false;
}

Record TlsEndpoint::protect(int plaintextBytes)
{
    if (!established || closed || !failureReason.empty())
        throw std::logic_error("TLS: data written while the connection is not open");
    if (plaintextBytes <= 0 || plaintextBytes > MAX_RECORD_PLAINTEXT)
        throw std::invalid_argument("TLS: a record holds 1 to 16384 bytes, not " + std::to_string(plaintextBytes));
    return makeRecord(Content::ApplicationData, plaintextBytes);
}

void TlsEndpoint::close()
{
    if (!std::exchange(closed, true) && failureReason.empty())
        append(writes.emplace_back(), Content::CloseNotify, terms);
}

std::string TlsEndpoint::phase() const
{
    if (!established && flightIndex < flights.size())
        return std::string("awaits ") + nameOf(flights[flightIndex].messages[messageIndex]);
    std::string names;
    for (const CipherSuite *suite : terms.suites())
        names.append(names.empty() ? "" : "\n").append(suite->openSslName);
    return names;
}

void TlsEndpoint::receiveHandshake(const Record& record)
{
    if (record.content == Content::HelloRetryRequest && role == Role::Client && !std::exchange(terms.retried, true)) {
        terms.group = record.terms->group;
        flights = handshakeFlights(terms);
    }
    if (flightIndex == flights.size() || flights[flightIndex].messages[messageIndex] != record.content) {
        fail(std::string("unexpected ") + nameOf(record.content));
        return;
    }
    if (!record.endsMessage)
        return;

    const HandshakeTerms& told = *record.terms;
    if (record.content == Content::ClientHello) {
        if (const std::string mismatch = answerOffer(terms, told); !mismatch.empty()) {
            fail(mismatch);
            return;
        }
        flights = handshakeFlights(terms);
    }
    else if (record.content == Content::ServerHello) {
        acceptAnswer(terms, told);
        flights = handshakeFlights(terms);
    }
    else if (record.content == Content::Certificate && role == Role::Server)
        terms.client = told.client;
    else if (record.content == Content::NewSessionTicket)
        issuedTicketBytes = ticketBytes(told);

    countFinished(record.content);
    if (++messageIndex == flights[flightIndex].messages.size()) {
        messageIndex = 0;
        flightIndex++;
        sendOwnFlights();
    }
}

void TlsEndpoint::sendOwnFlights()
{
    for (; flightIndex < flights.size() && flights[flightIndex].sender == role && !closed; flightIndex++) {
        Write& write = writes.emplace_back();
        const std::vector<Content>& messages = flights[flightIndex].messages;
        for (size_t index = 0; index < messages.size(); index++) {
            const Content message = messages[index];
            if (terms.suite->isTls13() && !terms.isLean() && !isInClear(message))
                protection = terms.suites();
            append(write, message, termsOfMessage(terms, messages, index));
            if (!terms.suite->isTls13() && message == Content::ChangeCipherSpec)
                protection = terms.suites();
            countFinished(message);
        }
    }
}

void TlsEndpoint::append(Write& write, Content message, const HandshakeTerms& messageTerms)
{
    const auto told = std::make_shared<const HandshakeTerms>(messageTerms);
    const int bytes = messageBytes(message, role, messageTerms);
    for (int left = bytes; left > 0; left -= MAX_RECORD_PLAINTEXT) {
        Record& record = write.emplace_back(makeRecord(message, std::min(left, MAX_RECORD_PLAINTEXT)));
        record.endsMessage = left <= MAX_RECORD_PLAINTEXT;
        record.terms = told;
        record.sender = role;
        record.offset = bytes - left;
    }
}

int TlsEndpoint::wireBytes(int plaintextBytes) const
{
    int body = plaintextBytes;
    for (const CipherSuite *suite : protection)
        body = ciphertextBytes(*suite, terms.encryptThenMac, body);
    return TLS_HEADER_BYTES + body;
}

int TlsEndpoint::plaintextThatFits(int recordBytes) const
{
    int bytes = std::clamp(recordBytes, 1, MAX_RECORD_PLAINTEXT);
    while (bytes > 1 && wireBytes(bytes) > recordBytes)
        bytes--;
    return bytes;
}

Record TlsEndpoint::makeRecord(Content content, int plaintextBytes)
{
    return {content, plaintextBytes, wireBytes(plaintextBytes), recordsSent++, true, agreed, !protection.empty()};
}

// Data may flow once both Finished messages have passed: no false start and no early data.
void TlsEndpoint::countFinished(Content message)
{
    if (message == Content::Finished && ++finishedMessages == 2) {
        established = true;
        agreed = std::make_shared<const HandshakeTerms>(terms);
    }
}

void TlsEndpoint::fail(const std::string& reason)
{
    if (!closed)
        append(writes.emplace_back(), Content::FatalAlert, terms);
    failureReason = reason;
}

} // namespace tunnelsim::protocol
