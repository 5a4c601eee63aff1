#pragma once

#include "tunnelsim/security/tls/rules/Handshake.h"

namespace tunnelsim::protocol {

/// Names in a CPU profile, once for each time that they are run.
using Operations = std::vector<std::string>;

/// How the names of a key's operations begin, such as "rsa-2048".
std::string keyName(const Credential& key);

/// The cipher and MAC that each protected record passes, at either end.
Operations recordOperations(const CipherSuite& suite);
/// For all suites of the session.
Operations recordOperations(const HandshakeTerms& terms);

/// The public-key operations to make a handshake message, and to take it in. `terms` are the message's. A certificate
/// takes one verification by its issuer's key.
Operations operationsToSend(Content message, Role sender, const HandshakeTerms& terms);
Operations operationsToReceive(Content message, Role sender, const HandshakeTerms& terms);

/// All that two ends with these settings need.
Operations allOperations(const TlsSettings& settings);

} // namespace tunnelsim::protocol
