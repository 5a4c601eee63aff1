#pragma once

#include "tunnelsim/common/EcnField.h"
#include "tunnelsim/common/IpTwins.h"
#include "tunnelsim/common/Timer.h"
#include "tunnelsim/security/openvpn/rules/NeighbourEntry.h"
#include "tunnelsim/security/openvpn/rules/Packet.h"

#include <deque>

namespace tunnelsim {

/// What a TAP device adds to a tunnel besides Ethernet's header: its host asks for the peer's address, holds packets
/// back until it knows it, and checks it from time to time.
class TapDevice {
  public:
    using Opcode = protocol::openvpn::Opcode;
    /// Sends a frame. `data` is null in a request or a reply.
    using Sender = std::function<void(Opcode opcode, int frameBytes, const ChunkPtr& data, Ecn ecn)>;

    /// `version` is that of the packets inside.
    TapDevice(cSimpleModule& module, IpVersion version, Sender sender);

    void send(const ChunkPtr& data, int frameBytes, Ecn ecn);
    void onFrame(Opcode opcode, const ChunkPtr& data);
    void stop() { timer.cancel(); }

  private:
    struct Held {
        ChunkPtr data;
        int frameBytes;
        Ecn ecn;
    };

    void update();
    void dropOldest();
    int ownFrameBytes() const;

    cSimpleModule& module;
    IpVersion version;
    Sender sender;
    protocol::openvpn::NeighbourEntry neighbour;
    std::deque<Held> held;
    Timer timer;
};

} // namespace tunnelsim
