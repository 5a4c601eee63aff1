#pragma once

#include "tunnelsim/common/ITranslator.h"

#include <map>

namespace tunnelsim {

/// Tells a server which of its clients is calling. A real one reads that from a certificate or a key, which the
/// model's handshakes do not hold.
class ClientDirectory {
  public:
    /// That of the current run.
    static ClientDirectory& get();
    /// That of the tunnel which a module is part of. No value outside a tunnel.
    static std::optional<int> clientIndexOf(const cModule& part);

    /// No value for a stranger.
    std::optional<int> clientAt(const L3Address& address, int port);

  private:
    void survey();

    std::map<L3Address, std::optional<int>> byAddress;
    std::vector<const ITranslator *> translators;
};

} // namespace tunnelsim
