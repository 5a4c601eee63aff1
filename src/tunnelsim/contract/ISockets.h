#pragma once

#include "tunnelsim/contract/ITransport.h"

#include <inet/networklayer/common/L3Address.h>

namespace tunnelsim {

struct Destination {
    /// One host's. A carrier without multi-homing takes the first.
    std::vector<L3Address> addresses;
    int port = 0;
};

/// A carrier, for a payload that chooses addresses and ports while it runs.
class ISockets : public ITransport {
  public:
    static constexpr const char *DESCRIPTION = "a carrier";

    virtual IConnection& connectTo(const Destination& destination, IConnection::IListener& listener) = 0;
    virtual void listenOn(int port, Acceptor acceptor) = 0;
};

} // namespace tunnelsim
