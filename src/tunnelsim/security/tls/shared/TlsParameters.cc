#include "tunnelsim/security/tls/shared/TlsParameters.h"

#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/security/tls/rules/Choice.h"

namespace tunnelsim {

protocol::Group readGroup(const cComponent& module, const protocol::CipherSuite& suite)
{
    return parseParameter(module.par("group"), [&](const std::string& group) { return makeGroup(group, suite); });
}

TlsParameters readTlsParameters(const cComponent& module)
{
    protocol::TlsSettings settings;
    const protocol::Choice choice = parseParameter(module.par("suite"), protocol::parseChoice);
    const protocol::CipherSuite& suite = *choice.suite;
    settings.suite = &suite;
    const auto readKey = [&](const std::string& key) { return choice.key ? *choice.key : makeCredential(key, suite); };
    settings.credential = parseParameter(module.par("certificateChain"), [&](const std::string& issuers) {
        return withIssuers(parseParameter(module.par("certificateKey"), readKey), issuers, suite);
    });
    const std::vector<protocol::Group> groups = parseParameter(module.par("group"), [&](const std::string& names) {
        return choice.group ? std::vector{*choice.group} : makeGroups(names, suite);
    });
    settings.group = groups.front();
    settings.furtherGroups.assign(groups.begin() + 1, groups.end());
    return readTlsParameters(module, settings);
}

TlsParameters readTlsParameters(const cComponent& module, const protocol::TlsSettings& suitesAndKeys)
{
    TlsParameters result{suitesAndKeys};
    protocol::TlsSettings& settings = result.settings;
    if (module.par("certificateSize").intValue() != -1) {
        const auto bytes = static_cast<int>(intInRange(module.par("certificateSize"), 1, (1 << 24) - 16));
        settings.credential.certificateBytes = bytes;
        for (protocol::Credential& other : settings.credential.others)
            other.certificateBytes = bytes;
    }
    settings.mutualAuthentication = module.par("mutualAuthentication");
    settings.encryptThenMac = module.par("encryptThenMac");
    settings.sessionTickets = module.par("sessionTickets");

    const std::string resumption = module.par("resumption");
    result.keepsTickets = resumption != "off";
    if (result.keepsTickets && !settings.sessionTickets)
        refuse(module.par("resumption"), "must be \"off\" while sessionTickets is false");
    if (resumption == "always") {
        protocol::HandshakeTerms earlier;
        earlier.suite = settings.suite;
        earlier.mutual = settings.mutualAuthentication;
        earlier.client = settings.credential;
        result.ticketBytes = protocol::ticketBytes(earlier);
    }
    return result;
}

} // namespace tunnelsim
