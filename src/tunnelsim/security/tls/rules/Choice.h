#pragma once

#include "tunnelsim/security/tls/rules/PublicKey.h"

#include <optional>

namespace tunnelsim::protocol {

/// All the algorithms of a session. A suite of TLS 1.3 names neither the group nor the key, so they may follow it.
struct Choice {
    const CipherSuite *suite;
    std::optional<Group> group{};
    std::optional<Credential> key{};
};

/// From "suite", "suite/group" or "suite/group/key". Throws std::invalid_argument with the reason.
inline Choice parseChoice(const std::string& text)
{
    const size_t first = text.find('/');
    Choice choice{&findCipherSuite(text.substr(0, first))};
    if (first == std::string::npos)
        return choice;
    const size_t second = text.find('/', first + 1);
    choice.group = makeGroup(text.substr(first + 1, second - first - 1), *choice.suite);
    if (second != std::string::npos)
        choice.key = makeCredential(text.substr(second + 1), *choice.suite);
    return choice;
}

} // namespace tunnelsim::protocol
