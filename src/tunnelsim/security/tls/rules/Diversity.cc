#include "tunnelsim/security/tls/rules/Diversity.h"

#include "tunnelsim/protocol/Text.h"

#include <algorithm>
#include <set>
#include <sstream>
#include <stdexcept>
#include <tuple>

namespace tunnelsim::protocol {

namespace {
struct Mechanism {
    std::string_view name;
    std::vector<std::string> properties;
};

// Designers, year, hard problem, forward secrecy. A hybrid has two.
std::vector<Mechanism> keyExchangesOf(const Choice& choice)
{
    const Mechanism finiteField{"DH", {"Diffie, Hellman", "1976", "logarithm", "yes"}};
    const Mechanism elliptic{"ECDH", {"Koblitz, Miller", "1985", "curve logarithm", "yes"}};
    switch (choice.suite->keyExchange) {
    case KeyExchange::Rsa: return {{"RSA", {"Rivest, Shamir, Adleman", "1977", "factoring", "no"}}};
    case KeyExchange::Dhe: return {finiteField};
    case KeyExchange::Ecdh: return {{"ECDH", {"Koblitz, Miller", "1985", "curve logarithm", "no"}}};
    case KeyExchange::Ecdhe: return {elliptic};
    case KeyExchange::Negotiated: break;
    }
    std::vector<Mechanism> parts;
    if (!choice.group || *choice.group->operation != 0)
        parts.push_back(!choice.group || choice.group->elliptic ? elliptic : finiteField);
    if (choice.group && choice.group->isPostQuantum())
        parts.push_back({"ML-KEM", {"Bos et al.", "2017", "module lattices", "yes"}});
    return parts;
}

// Designers, year, hard problem.
Mechanism signatureOf(const Choice& choice)
{
    switch (choice.suite->isTls13() && choice.key ? choice.key->algorithm : choice.suite->authentication) {
    case Authentication::Rsa: return {"RSA", {"Rivest, Shamir, Adleman", "1977", "factoring"}};
    case Authentication::Dss: return {"DSA", {"Kravitz", "1991", "logarithm"}};
    case Authentication::MlDsa: return {"ML-DSA", {"Ducas et al.", "2017", "module lattices"}};
    default: return {"ECDSA", {"Vanstone", "1992", "curve logarithm"}};
    }
}

bool mentions(const CipherSuite& suite, std::string_view part)
{
    return suite.cipher.name.find(part) != std::string_view::npos;
}

std::string_view modeOf(const CipherSuite& suite)
{
    for (const std::string_view mode : {"GCM", "CCM", "CBC", "POLY1305"})
        if (mentions(suite, mode))
            return mode;
    return "NULL";
}

// Type, designers, year, structure, block size, rounds, key size, mode.
Mechanism cipherOf(const CipherSuite& suite)
{
    const bool longKey = mentions(suite, "256");
    const std::string key = longKey ? "256" : "128";
    const std::string mode(modeOf(suite));
    if (mentions(suite, "AES"))
        return {"AES", {"block", "Daemen, Rijmen", "1998", "SPN", "128", longKey ? "14" : "10", key, mode}};
    if (mentions(suite, "ARIA"))
        return {"ARIA", {"block", "Kwon et al.", "2003", "SPN", "128", longKey ? "16" : "12", key, mode}};
    if (mentions(suite, "CAMELLIA"))
        return {"CAMELLIA", {"block", "Mitsubishi, NTT", "2000", "Feistel", "128", longKey ? "24" : "18", key, mode}};
    if (mentions(suite, "SEED"))
        return {"SEED", {"block", "KISA", "1998", "Feistel", "128", "16", key, mode}};
    if (mentions(suite, "3DES"))
        return {"3DES", {"block", "IBM", "1975", "Feistel", "64", "48", "168", mode}};
    if (mentions(suite, "CHACHA20"))
        return {"CHACHA20", {"stream", "Bernstein", "2008", "ARX", "512", "20", "256", mode}};
    return {"NULL", std::vector<std::string>(8)};
}

// Designers, year, structure, size, rounds. An AEAD cipher has its own.
Mechanism integrityOf(const CipherSuite& suite)
{
    const std::string bits = std::to_string(8 * (suite.macBytes() + suite.cipher.tagBytes));
    if (mentions(suite, "GCM"))
        return {"GCM", {"McGrew, Viega", "2004", "polynomial", bits, ""}};
    if (mentions(suite, "CCM"))
        return {"CCM", {"Whiting, Housley, Ferguson", "2002", "CBC-MAC", bits, ""}};
    if (mentions(suite, "POLY1305"))
        return {"POLY1305", {"Bernstein", "2005", "polynomial", bits, ""}};
    switch (suite.hashBytes) {
    case 16: return {"MD5", {"Rivest", "1992", "Merkle-Damgard", bits, "64"}};
    case 20: return {"SHA1", {"NSA", "1995", "Merkle-Damgard", bits, "80"}};
    case 32: return {"SHA256", {"NSA", "2001", "Merkle-Damgard", bits, "64"}};
    default: return {"SHA384", {"NSA", "2001", "Merkle-Damgard", bits, "80"}};
    }
}

/// Each part holds as long as any of its mechanisms does.
using Part = std::vector<Mechanism>;

std::vector<Part> partsOf(const Choice& choice)
{
    return {keyExchangesOf(choice), {signatureOf(choice)}, {cipherOf(*choice.suite)}, {integrityOf(*choice.suite)}};
}

double difference(const Part& one, const Part& other)
{
    const size_t properties = one.front().properties.size();
    double sum = 0;
    for (size_t index = 0; index < properties; index++) {
        std::set<std::string> left;
        std::set<std::string> right;
        for (const Mechanism& mechanism : one)
            left.insert(mechanism.properties[index]);
        for (const Mechanism& mechanism : other)
            right.insert(mechanism.properties[index]);
        left.merge(right); // which keeps those that they have in common
        sum += 1 - static_cast<double>(right.size()) / static_cast<double>(left.size());
    }
    return sum / static_cast<double>(properties);
}

double difference(const Choice& one, const Choice& other)
{
    const std::vector<Part> left = partsOf(one);
    const std::vector<Part> right = partsOf(other);
    double sum = 0;
    for (size_t index = 0; index < left.size(); index++)
        sum += difference(left[index], right[index]);
    return sum / static_cast<double>(left.size());
}

Choices choicesOf(const Suites& suites)
{
    Choices choices;
    for (const CipherSuite *suite : suites)
        choices.push_back({suite});
    return choices;
}

/// Tries every choice, in rising order of the indices.
struct Search {
    std::vector<std::vector<double>> differences;
    size_t k;
    std::vector<size_t> chosen{};
    std::vector<size_t> best{};
    double bestSum = -1;

    void extend(size_t from, double sum)
    {
        constexpr double ROUNDING = 1e-9;
        if (chosen.size() == k) {
            if (sum > bestSum + ROUNDING)
                std::tie(best, bestSum) = std::tie(chosen, sum);
            return;
        }
        for (size_t next = from; next + (k - chosen.size()) <= differences.size(); next++) {
            double added = 0;
            for (const size_t earlier : chosen)
                added += differences[next][earlier];
            chosen.push_back(next);
            extend(next + 1, sum + added);
            chosen.pop_back();
        }
    }
};
} // namespace

Suites findCipherSuites(const std::string& names)
{
    Suites suites;
    std::istringstream words(names);
    for (std::string name; words >> name;)
        suites.push_back(&findCipherSuite(name));
    return suites;
}

Choices parseChoices(const std::string& names)
{
    Choices choices;
    std::istringstream words(names);
    for (std::string name; words >> name;)
        choices.push_back(parseChoice(name));
    return choices;
}

bool isBroken(const Choice& choice, const std::function<bool(std::string_view)>& hasFault)
{
    const auto hasFallen = [&](const Part& part) {
        return std::all_of(part.begin(), part.end(), [&](const Mechanism& one) { return hasFault(one.name); });
    };
    const std::vector<Part> parts = partsOf(choice);
    return hasFault(modeOf(*choice.suite)) || std::any_of(parts.begin(), parts.end(), hasFallen);
}

std::vector<std::string_view> allMechanisms()
{
    Choices choices = parseChoices(secureTls13Choices());
    for (const CipherSuite& suite : cipherSuites())
        choices.push_back({&suite});
    std::set<std::string_view> names;
    for (const Choice& choice : choices) {
        names.insert(modeOf(*choice.suite));
        for (const Part& part : partsOf(choice))
            names.insert(part.front().name);
    }
    return {names.begin(), names.end()};
}

double diversityScore(const Choices& choices)
{
    double sum = 0;
    int pairs = 0;
    for (size_t one = 0; one < choices.size(); one++)
        for (size_t other = 0; other < one; other++, pairs++)
            sum += difference(choices[one], choices[other]);
    return pairs > 0 ? sum / pairs : 0;
}

double diversityScore(const Suites& suites)
{
    return diversityScore(choicesOf(suites));
}

std::string secureTls13Choices()
{
    std::string names;
    for (const CipherSuite& suite : cipherSuites())
        for (const char *group : {"/X25519", "/ffdhe3072", "/MLKEM768", "/X25519MLKEM768"})
            for (const char *key : {"/P-256 ", "/RSA-3072 ", "/ML-DSA-65 "})
                if (suite.isTls13() && suite.cipher.tagBytes == 16)
                    names.append(suite.ianaName).append(group).append(key);
    return names;
}

Suites secureSuites()
{
    Suites suites;
    for (const CipherSuite& suite : cipherSuites())
        if (!suite.isTls13() && suite.keyExchange != KeyExchange::Ecdh && !mentions(suite, "NULL") &&
            !mentions(suite, "3DES") && suite.hashBytes >= 32)
            suites.push_back(&suite);
    return suites;
}

std::vector<size_t> placesOfMostDiverse(const Choices& candidates, int k)
{
    const auto count = static_cast<int>(candidates.size());
    if (k < 0 || k > count)
        throw std::invalid_argument("cannot choose " + std::to_string(k) + " of " + std::to_string(count) + " suites");
    constexpr double MOST_CHOICES = 1e8;
    double choices = 1;
    for (int index = 0; index < k; index++)
        choices *= static_cast<double>(count - index) / (index + 1);
    if (choices > MOST_CHOICES)
        throw std::invalid_argument("there are too many ways to choose " + std::to_string(k) + " of " +
                                    std::to_string(count) + " suites to try them all");
    Search search{{}, static_cast<size_t>(k)};
    for (const Choice& one : candidates) {
        std::vector<double>& row = search.differences.emplace_back();
        for (const Choice& other : candidates)
            row.push_back(difference(one, other));
    }
    search.extend(0, 0);
    return search.best;
}

Suites mostDiverse(const Suites& candidates, int k)
{
    Suites suites;
    for (const size_t index : placesOfMostDiverse(choicesOf(candidates), k))
        suites.push_back(candidates[index]);
    return suites;
}

} // namespace tunnelsim::protocol
