#include "tunnelsim/security/tls/rules/CertificateBytes.h"
#include "tunnelsim/security/tls/rules/TlsBytes.h"

#include <stdexcept>

namespace tunnelsim::protocol::wire {

namespace {
constexpr int RANDOM_BYTES = 32;
constexpr int SESSION_ID_BYTES = 32;

enum Extension {
    GROUPS = 10,
    POINT_FORMATS = 11,
    SIGNATURE_ALGORITHMS = 13,
    CLIENT_CERTIFICATE_TYPE = 19,
    SERVER_CERTIFICATE_TYPE = 20,
    ENCRYPT_THEN_MAC = 22,
    EXTENDED_MASTER_SECRET = 23,
    SESSION_TICKET = 35,
    PRE_SHARED_KEY = 41,
    VERSIONS = 43,
    PSK_MODES = 45,
    KEY_SHARE = 51,
    SECURE_RENEGOTIATION = 0xff01,
};

Bytes extension(Extension type, const Bytes& body = {})
{
    return Writer().number(2, type).counted(2, body);
}

Bytes keyShare(const Group& group, int bytes)
{
    return Writer().number(2, group.number).counted(2, filler(bytes));
}

int schemeOf(const Credential& signer)
{
    switch (signer.algorithm) {
    case Authentication::Rsa: return 0x0804;
    case Authentication::Dss: return 0x0402;
    case Authentication::MlDsa: return signer.keyBits == 44 ? 0x0904 : signer.keyBits == 65 ? 0x0905 : 0x0906;
    default: return signer.keyBits == 256 ? 0x0403 : signer.keyBits == 384 ? 0x0503 : 0x0603;
    }
}

Bytes signatureAlgorithms(const HandshakeTerms& terms, const Credential& own)
{
    constexpr int SCHEMES[] = {0x0403, 0x0503, 0x0603, 0x0807, 0x0804, 0x0805, 0x0806, 0x0401, 0x0501, 0x0601,
                               0x0402, 0x0502, 0x0602, 0x0904, 0x0905, 0x0906, 0x0808, 0x0809, 0x080a, 0x080b};
    Writer list;
    for (int index = 0; index < signatureSchemeCount(terms); index++)
        list.number(2, terms.isLean() ? schemeOf(own) : SCHEMES[index]);
    return Writer().counted(2, list);
}

Bytes signature(const Credential& signer)
{
    return Writer().number(2, schemeOf(signer)).counted(2, filler(signer.signatureBytes()));
}

Bytes suiteCodes(const HandshakeTerms& terms)
{
    Writer codes;
    for (const CipherSuite *suite : terms.suites())
        codes.number(2, suite->code);
    return codes;
}

Bytes groupList(const HandshakeTerms& terms)
{
    Writer numbers;
    for (const Group& group : terms.groups.empty() ? std::vector{terms.group} : terms.groups)
        numbers.number(2, group.number);
    return Writer().counted(2, numbers);
}

Bytes clientExtensions(const HandshakeTerms& terms, const HelloDialect& dialect)
{
    constexpr uint8_t RAW_PUBLIC_KEY = 2;
    const bool tls13 = terms.suite->isTls13();
    Writer list;
    if (offersPointFormats(terms))
        list.add(extension(POINT_FORMATS, {3, 0, 1, 2}));
    if (usesCurves(terms))
        list.add(extension(GROUPS, groupList(terms)));
    if (!terms.isLean()) {
        if (terms.sessionTickets)
            list.add(extension(SESSION_TICKET, filler(tls13 ? 0 : terms.offeredTicketBytes)));
        if (terms.encryptThenMac)
            list.add(extension(ENCRYPT_THEN_MAC));
        list.add(extension(EXTENDED_MASTER_SECRET));
    }
    list.add(extension(SIGNATURE_ALGORITHMS, signatureAlgorithms(terms, terms.client)));
    if (terms.rawPublicKeys)
        for (const Extension type : {CLIENT_CERTIFICATE_TYPE, SERVER_CERTIFICATE_TYPE})
            list.add(extension(type, {1, RAW_PUBLIC_KEY}));
    if (!tls13)
        return list;
    list.add(extension(VERSIONS, Writer().number(1, 2).number(2, dialect.version13)));
    if (!terms.isLean() || terms.sessionTickets)
        list.add(extension(PSK_MODES, {1, 1}));
    list.add(extension(KEY_SHARE, Writer().counted(2, keyShare(terms.group, terms.group.shareBytes))));
    if (terms.offeredTicketBytes > 0) {
        const Bytes identity = Writer().counted(2, filler(terms.offeredTicketBytes)).fill(4);
        const Bytes binder = Writer().counted(1, filler(terms.suite->hashBytes));
        list.add(extension(PRE_SHARED_KEY, Writer().counted(2, identity).counted(2, binder)));
    }
    return list;
}

Bytes clientHello(const HandshakeTerms& terms, const HelloDialect& dialect)
{
    constexpr int RENEGOTIATION_SIGNAL = 0x00ff;
    const bool hasSessionId = !terms.isLean() && (terms.suite->isTls13() || terms.offeredTicketBytes > 0);
    return Writer()
        .number(2, dialect.version)
        .fill(RANDOM_BYTES)
        .counted(1, filler(hasSessionId ? SESSION_ID_BYTES : 0))
        .add(dialect.afterSessionId)
        .counted(2, Writer().add(suiteCodes(terms)).number(signalsRenegotiation(terms) ? 2 : 0, RENEGOTIATION_SIGNAL))
        .counted(1, {0})
        .counted(2, Writer().add(dialect.extensions).add(clientExtensions(terms, dialect)));
}

Bytes helloOfServer(const HandshakeTerms& terms, const HelloDialect& dialect, const Bytes& random, Writer extensions)
{
    const bool tls13 = terms.suite->isTls13();
    const bool hasSessionId = tls13 ? !terms.isLean() : !terms.sessionTickets || terms.resumed;
    if (tls13)
        extensions.add(extension(VERSIONS, Writer().number(2, dialect.version13)));
    return Writer()
        .number(2, dialect.version)
        .add(random)
        .counted(1, filler(hasSessionId ? SESSION_ID_BYTES : 0))
        .add(suiteCodes(terms))
        .number(1, 0)
        .counted(2, extensions.add(dialect.extensions));
}

Bytes retryRequest(const HandshakeTerms& terms, const HelloDialect& dialect)
{
    // Only this value tells it from a ServerHello (RFC 8446, section 4.1.3).
    const Bytes random = Writer()
                             .number(8, 0xcf21ad74e59a6111)
                             .number(8, 0xbe1d8c021e65b891)
                             .number(8, 0xc2a211167abb8c5e)
                             .number(8, 0x079e09e2c8a8339c);
    Writer list;
    if (terms.retried)
        list.add(extension(KEY_SHARE, Writer().number(2, terms.group.number)));
    return helloOfServer(terms, dialect, random, list);
}

Bytes serverHello(const HandshakeTerms& terms, const HelloDialect& dialect)
{
    Writer list;
    if (terms.suite->isTls13()) {
        list.add(extension(KEY_SHARE, keyShare(terms.group, terms.group.serverShareBytes)));
        if (terms.resumed)
            list.add(extension(PRE_SHARED_KEY, {0, 0}));
    }
    else {
        list.add(extension(SECURE_RENEGOTIATION, {0})).add(extension(EXTENDED_MASTER_SECRET));
        if (terms.sessionTickets && !terms.resumed)
            list.add(extension(SESSION_TICKET));
        if (terms.encryptThenMac && terms.suite->cipher.mode == BulkCipher::Mode::Cbc)
            list.add(extension(ENCRYPT_THEN_MAC));
        if (usesCurves(terms) && !terms.resumed)
            list.add(extension(POINT_FORMATS, {3, 0, 1, 2}));
    }
    return helloOfServer(terms, dialect, filler(RANDOM_BYTES), list);
}

Bytes certificateList(const Credential& own)
{
    Writer list;
    for (const Credential& sent : own.certificatesSent())
        list.counted(3, certificate(sent));
    return Writer().counted(3, list);
}

Bytes serverKeyExchange(const HandshakeTerms& terms)
{
    constexpr int NAMED_CURVE = 3;
    const Bytes share = filler(terms.group.shareBytes);
    Writer body;
    if (terms.group.elliptic)
        body.number(1, NAMED_CURVE).number(2, terms.group.number).counted(1, share);
    else
        body.counted(2, share).counted(2, {2}).counted(2, share);
    return body.add(signature(terms.server));
}

Bytes clientKeyExchange(const HandshakeTerms& terms)
{
    switch (terms.suite->keyExchange) {
    case KeyExchange::Rsa: return Writer().counted(2, filler(terms.server.publicKeyBytes()));
    case KeyExchange::Ecdh: return Writer().counted(1, filler(terms.server.publicKeyBytes()));
    default: return Writer().counted(terms.group.elliptic ? 1 : 2, filler(terms.group.shareBytes));
    }
}
} // namespace

Bytes handshakeBody(Content message, Role sender, const HandshakeTerms& terms, const HelloDialect& dialect)
{
    constexpr int RSA_SIGN = 1;
    constexpr int ECDSA_SIGN = 64;
    constexpr int TICKET_SECONDS = 7200;
    const Credential& own = sender == Role::Server ? terms.server : terms.client;
    switch (message) {
    case Content::HelloRequest:
    case Content::ServerHelloDone: return {};
    case Content::ClientHello: return clientHello(terms, dialect);
    case Content::ServerHello: return serverHello(terms, dialect);
    case Content::HelloRetryRequest: return retryRequest(terms, dialect);
    case Content::Certificate: return certificateList(own);
    case Content::ServerKeyExchange: return serverKeyExchange(terms);
    case Content::CertificateRequest:
        return Writer().counted(1, {RSA_SIGN, ECDSA_SIGN}).add(signatureAlgorithms(terms, own)).counted(2, {});
    case Content::ClientKeyExchange: return clientKeyExchange(terms);
    case Content::CertificateVerify: return signature(own);
    case Content::NewSessionTicket: return Writer().number(4, TICKET_SECONDS).counted(2, filler(ticketBytes(terms)));
    default: throw std::logic_error(std::string(nameOf(message)) + " is no handshake message in the clear");
    }
}

} // namespace tunnelsim::protocol::wire
