#pragma once

#include "tunnelsim/common/Timer.h"
#include "tunnelsim/contract/IConnection.h"
#include "tunnelsim/ledger/Flow.h"
#include "tunnelsim/traffic/VoicePacket_m.h"

namespace tunnelsim {

/// One end of a call, which talks without pause and listens.
class CallEnd {
  public:
    /// `spoken` has a `call`. The module has the parameters of the jitter buffer.
    CallEnd(cSimpleModule& module, Flow& spoken);

    /// Refuses the module's parameters if they cannot work.
    static void setJitterBuffer(const cModule& module, voice::Stream& stream);
    static int64_t packetBytes(const voice::Stream& stream);
    /// Calls `visit` for each packet whose last byte is among these.
    static void forEachPacket(const cModule& reader, const ChunkPtr& data,
                              const std::function<void(const VoicePacket&)>& visit);

    void talkFor(simtime_t duration);
    void hear(const VoicePacket& packet);
    void onClosed(const IConnection *closed, const std::string& failure);

    /// What it says without one, or while that is full, is lost.
    IConnection *connection = nullptr;

  private:
    void talk();

    cSimpleModule& module;
    Flow& spoken;
    simtime_t timeLeft;
    /// A host that has started again knows nothing of the call.
    bool isLost = false;
    Timer timer;
};

} // namespace tunnelsim
