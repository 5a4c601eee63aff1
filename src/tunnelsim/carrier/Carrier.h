#pragma once

#include "tunnelsim/common/IpParameters.h"
#include "tunnelsim/common/Shortcut.h"
#include "tunnelsim/contract/ISockets.h"

#include <inet/common/SimpleModule.h>

namespace tunnelsim {

/// What all carriers share: the parameters `remoteAddress` and `port`.
class Carrier : public WithShortcuts<SimpleModule>, public ISockets {
  public:
    IConnection& connect(IConnection::IListener& listener) override { return connectTo(destination(), listener); }

    void listen(Acceptor acceptor) override { listenOn(port, std::move(acceptor)); }

  protected:
    int numInitStages() const override { return NUM_INIT_STAGES; }

    void initialize(int stage) override
    {
        SimpleModule::initialize(stage);
        if (stage == INITSTAGE_LOCAL)
            port = static_cast<int>(intInRange(par("port"), 1, 65535));
        else if (stage == INITSTAGE_APPLICATION_LAYER)
            remoteAddresses = resolveAddresses(par("remoteAddress"), par("remoteAddress").stdstringValue());
    }

    Destination destination() const
    {
        if (remoteAddresses.empty())
            refuse(par("remoteAddress"), "must be an IP address or the path of a host that has one");
        return {remoteAddresses, port};
    }

    int serverPort() const { return port; }

  private:
    /// Resolved at the start, because a host that is down has no address.
    std::vector<L3Address> remoteAddresses;
    int port = 0;
};

} // namespace tunnelsim
