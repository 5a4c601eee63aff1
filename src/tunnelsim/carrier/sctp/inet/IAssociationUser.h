#pragma once

#include "tunnelsim/common/Inet.h"

#include <inet/common/packet/Packet.h>
#include <inet/networklayer/common/L3Address.h>

namespace tunnelsim {

/// Outside this folder, INET's association is only a name to hand to the parts.
class TunnelSctpAssociation;

/// What drives one of INET's associations. It gets every event first, and decides which of them INET sees.
class IAssociationUser {
  public:
    virtual ~IAssociationUser() = default;

    /// A packet for the association has come from IP.
    virtual void onPacket(const Packet& packet, const L3Address& source, const L3Address& destination) = 0;
    /// ICMP says that a packet to the address was too big for a link with this MTU.
    virtual void onPacketTooBig(const L3Address& remote, int mtu) = 0;
    /// One of INET's timers has expired. None is reported after the association has ended.
    virtual void onTimer(cMessage *timer) = 0;
    /// The association is to fail for this reason, without a word to the peer.
    virtual void onCutOff(const std::string& reason) = 0;
    /// INET is about to hand a packet to IP. This is the last chance to change it.
    virtual void onSending(Packet& packet) = 0;
};

} // namespace tunnelsim
