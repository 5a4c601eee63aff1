#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/security/tls/Tls.h"
#include "tunnelsim/security/tls/rules/Diversity.h"

#include <set>

namespace tunnelsim {

class VtTls : public Tls {
  protected:
    TlsParameters readParameters() const override
    {
        const auto k = static_cast<int>(intInRange(par("k"), 1, 16));
        const protocol::Suites suites = readSuites(k);
        const std::vector<protocol::Credential> keys = readKeys(suites, k);
        if (!par("certificateChain").stdstringValue().empty())
            refuse(par("certificateChain"), "must be empty: vtTLS sends one certificate for each suite in its place");
        protocol::TlsSettings settings;
        settings.k = k;
        settings.credential = keys.front();
        settings.credential.others.assign(keys.begin() + 1, keys.end());
        for (const protocol::CipherSuite *suite : suites) {
            const auto fits = [&](const protocol::Credential& key) { return key.algorithm == suite->authentication; };
            if (const auto key = std::find_if(keys.begin(), keys.end(), fits); key != keys.end())
                settings.diverseSuites.push_back({suite, readGroup(*this, *suite), *key});
        }
        if (static_cast<int>(settings.diverseSuites.size()) < k)
            refuse(par("certificateKey"),
                   opp_stringf("fits only %zu of the suites, and k = %d", settings.diverseSuites.size(), k));
        settings.suite = settings.diverseSuites.front().suite;
        settings.group = settings.diverseSuites.front().group;
        return readTlsParameters(*this, settings);
    }

  private:
    protocol::Suites readSuites(int k) const
    {
        protocol::Suites suites = parseParameter(par("suite"), protocol::findCipherSuites);
        if (static_cast<int>(suites.size()) < k || std::set(suites.begin(), suites.end()).size() < suites.size())
            refuse(par("suite"), opp_stringf("must list k = %d or more suites, each once", k));
        for (const protocol::CipherSuite *suite : suites)
            if (suite->isTls13())
                refuse(par("suite"), "must list suites of TLS 1.2: vtTLS has no version 1.3");
        return suites;
    }

    std::vector<protocol::Credential> readKeys(const protocol::Suites& suites, int k) const
    {
        const cPar& parameter = par("certificateKey");
        const protocol::Suites favourites =
            parseParameter(par("suite"), [&](const std::string&) { return protocol::mostDiverse(suites, k); });
        std::vector<protocol::Credential> keys;
        if (opp_strlower(parameter.stringValue()) == "auto")
            for (const protocol::CipherSuite *suite : favourites)
                keys.push_back(protocol::makeCredential("auto", *suite));
        else
            for (const std::string& name : cStringTokenizer(parameter).asVector())
                keys.push_back(parseParameter(parameter, [&](const std::string&) { return protocol::findKey(name); }));
        if (keys.empty() || static_cast<int>(keys.size()) > k)
            refuse(parameter, opp_stringf("must list 1 to k = %d keys", k));
        return keys;
    }
};

Define_Module(VtTls);

} // namespace tunnelsim
