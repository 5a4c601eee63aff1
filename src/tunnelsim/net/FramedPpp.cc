#include "tunnelsim/common/IpParameters.h"
#include "tunnelsim/common/SendAccount.h"
#include "tunnelsim/common/Shortcut.h"

#include <inet/common/ProtocolGroup.h>
#include <inet/common/ProtocolTag_m.h>
#include <inet/linklayer/ppp/Ppp.h>

namespace tunnelsim {

class FramedPpp : public WithShortcuts<Ppp> {
  protected:
    void initialize(int stage) override
    {
        Ppp::initialize(stage);
        if (stage == INITSTAGE_LOCAL) {
            intInRange(par("mtu"), MIN_MTU, MAX_MTU);
            const B smallest = PPP_HEADER_LENGTH + PPP_TRAILER_LENGTH;
            headerLength = B(intInRange(par("frameOverhead"), smallest.get(), 1024)) - PPP_TRAILER_LENGTH;
        }
    }

    void startTransmitting() override
    {
        takeCharge(*currentTxFrame);
        Ppp::startTransmitting();
    }

    void encapsulate(Packet *packet) override
    {
        const auto protocolTag = packet->getTagForUpdate<PacketProtocolTag>();
        const auto header = makeShared<PppHeader>();
        header->setChunkLength(headerLength);
        header->setProtocol(ProtocolGroup::getPppProtocolGroup()->getProtocolNumber(protocolTag->getProtocol()));
        packet->insertAtFront(header);
        packet->insertAtBack(makeShared<PppTrailer>());
        protocolTag->setProtocol(&Protocol::ppp);
    }

  private:
    B headerLength = PPP_HEADER_LENGTH;
};

Define_Module(FramedPpp);

} // namespace tunnelsim
