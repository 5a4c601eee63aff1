#pragma once

#include "tunnelsim/contract/ISockets.h"
#include "tunnelsim/cpu/ProcessConnection.h"

#include <unordered_map>

namespace tunnelsim {

/// Puts a ProcessConnection above each connection of a transport.
class ProcessTransport : public ISockets {
  public:
    /// Without `readsAhead`, a read of a byte stream goes no further than the end of one of the peer's writes.
    ProcessTransport(Thread& thread, ITransport& below, bool readsAhead);

    Service service() const override { return below.service(); }
    IConnection& connect(IConnection::IListener& listener) override;
    void listen(Acceptor acceptor) override { below.listen(wrap(std::move(acceptor))); }
    // These two need a carrier below.
    IConnection& connectTo(const Destination& destination, IConnection::IListener& listener) override;
    void listenOn(int port, Acceptor acceptor) override { carrier->listenOn(port, wrap(std::move(acceptor))); }

  private:
    ProcessConnection& add();
    Acceptor wrap(Acceptor acceptor);

    Thread& thread;
    ITransport& below;
    /// Null above a security layer.
    ISockets *carrier;
    bool readsAhead;
    std::unordered_map<ProcessConnection *, std::unique_ptr<ProcessConnection>> connections;
};

} // namespace tunnelsim
