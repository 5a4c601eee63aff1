#include "tunnelsim/common/Inet.h"
#include "tunnelsim/security/tls/rules/Diversity.h"

namespace tunnelsim {

namespace {
cValue diversityScore(cComponent * /*context*/, cValue argv[], int /*argc*/)
{
    return {protocol::diversityScore(protocol::parseChoices(argv[0].stdstringValue()))};
}

cValue diverseSuites(cComponent * /*context*/, cValue argv[], int argc)
{
    std::vector<std::string> candidates;
    if (argc > 1)
        candidates = cStringTokenizer(argv[1].stringValue()).asVector();
    else
        for (const protocol::CipherSuite *suite : protocol::secureSuites())
            candidates.emplace_back(suite->ianaName);
    // Each end of each tunnel asks, and a search can take seconds.
    static std::map<std::pair<std::string, int>, std::vector<size_t>> found;
    const std::pair question(opp_join(candidates, " "), static_cast<int>(argv[0].intValue()));
    const protocol::Choices choices = protocol::parseChoices(question.first);
    if (found.count(question) == 0)
        found.emplace(question, protocol::placesOfMostDiverse(choices, question.second));
    std::vector<std::string> names;
    for (const size_t place : found.at(question)) {
        const std::string& given = candidates[place];
        names.push_back(std::string(choices[place].suite->ianaName) +
                        given.substr(std::min(given.find('/'), given.size())));
    }
    return {opp_join(names, " ")};
}

cValue tls13Suites(cComponent * /*context*/, cValue /*argv*/[], int /*argc*/)
{
    return {protocol::secureTls13Choices()};
}
} // namespace

Define_NED_Function2(diversityScore, "double diversityScore(string suites)", "tunnelsim",
                     "How much cipher suites differ, from 0 to 1. The names are separated by spaces.");

Define_NED_Function2(diverseSuites, "string diverseSuites(int k, string candidates?)", "tunnelsim",
                     "The k most diverse of the candidates, or of all secure suites of TLS 1.2.");

Define_NED_Function2(tls13Suites, "string tls13Suites()", "tunnelsim",
                     "Candidates for diverseSuites(): the suites of TLS 1.3, with each kind of group and of key.");

} // namespace tunnelsim
