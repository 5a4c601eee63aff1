#pragma once

#include "tunnelsim/security/tls/rules/Choice.h"

#include <functional>

namespace tunnelsim::protocol {

using Suites = std::vector<const CipherSuite *>;
using Choices = std::vector<Choice>;

/// From names separated by spaces. They throw like findCipherSuite() and parseChoice().
Suites findCipherSuites(const std::string& names);
Choices parseChoices(const std::string& names);

/// Whether an attack has broken the key exchange, the signature, the cipher, its mode, or the hash or MAC. A hybrid key
/// exchange falls only with both of its parts. A suite of TLS 1.3 alone counts as ECDHE with ECDSA.
bool isBroken(const Choice& choice, const std::function<bool(std::string_view mechanism)>& hasFault);
/// Of all choices, sorted.
std::vector<std::string_view> allMechanisms();

/// From 0 for equal choices to 1: the share of their properties in which two differ, as a mean over key exchange,
/// authentication, cipher and integrity, and over all pairs. The properties are those of vtTLS, section III.B and
/// MultiTLS, section 3.3. Neither paper weighs them, so they count alike. A hybrid has the values of both of its parts,
/// and two sets of values differ by the share that they do not have in common.
double diversityScore(const Choices& choices);
double diversityScore(const Suites& suites);

/// Those of TLS 1.2 without what the two papers set aside: no cipher, 3DES, MD5, SHA-1 and static key agreement.
Suites secureSuites();
/// The names of each suite of TLS 1.3 that has a full tag, with one group and one key of each kind.
std::string secureTls13Choices();

/// The places of the k candidates with the highest score, in their order; of equals, the earliest. Throws
/// std::invalid_argument if there are too few, or too many ways to choose.
std::vector<size_t> placesOfMostDiverse(const Choices& candidates, int k);
Suites mostDiverse(const Suites& candidates, int k);

} // namespace tunnelsim::protocol
