#include "tunnelsim/common/Inet.h"

#include <inet/networklayer/configurator/ipv4/Ipv4NodeConfigurator.h>

namespace tunnelsim {

class RestoringConfigurator : public Ipv4NodeConfigurator {
  protected:
    // INET hears of the interfaces that a crash takes down, but listens again only when they are already back.
    void configureRoutingTable() override
    {
        Ipv4NodeConfigurator::configureRoutingTable();
        if (!std::exchange(wasConfigured, true) || !_configureRoutingTable)
            return;
        for (int index = 0; index < interfaceTable->getNumInterfaces(); index++)
            if (NetworkInterface *interface = interfaceTable->getInterface(index);
                interface->isUp() && interface->hasCarrier())
                networkConfigurator->addConfigurationToRoutingTable(routingTable, interface);
    }

  private:
    bool wasConfigured = false;
};

Define_Module(RestoringConfigurator);

} // namespace tunnelsim
