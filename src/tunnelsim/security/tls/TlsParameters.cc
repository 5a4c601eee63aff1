#include "tunnelsim/security/tls/TlsParameters.h"

#include "tunnelsim/common/Parameters.h"

namespace tunnelsim {

TlsParameters readTlsParameters(const cComponent& module)
{
    TlsParameters result;
    protocol::TlsSettings& settings = result.settings;
    const protocol::CipherSuite& suite = parseParameter(module.par("suite"), protocol::findCipherSuite);
    settings.suite = &suite;
    settings.credential = parseParameter(module.par("certificateKey"),
                                         [&](const std::string& key) { return makeCredential(key, suite); });
    if (module.par("certificateSize").intValue() != -1)
        settings.credential.certificateBytes =
            static_cast<int>(intInRange(module.par("certificateSize"), 1, (1 << 24) - 16));
    settings.group =
        parseParameter(module.par("group"), [&](const std::string& group) { return makeGroup(group, suite); });
    settings.mutualAuthentication = module.par("mutualAuthentication");
    settings.encryptThenMac = module.par("encryptThenMac");
    settings.sessionTickets = module.par("sessionTickets");

    const std::string resumption = module.par("resumption");
    result.keepsTickets = resumption != "off";
    if (result.keepsTickets && !settings.sessionTickets)
        refuse(module.par("resumption"), "must be \"off\" while sessionTickets is false");
    if (resumption == "always") {
        protocol::HandshakeTerms earlier;
        earlier.suite = &suite;
        earlier.mutual = settings.mutualAuthentication;
        earlier.client = settings.credential;
        result.ticketBytes = protocol::ticketBytes(earlier);
    }
    return result;
}

} // namespace tunnelsim
