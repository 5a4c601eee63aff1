#pragma once

#include "tunnelsim/carrier/tcp/rules/Ack.h"
#include "tunnelsim/carrier/tcp/rules/ReceiveBuffer.h"
#include "tunnelsim/common/Inet.h"

#include <inet/transportlayer/tcp/TcpConnection.h>

namespace tunnelsim {

/// Decides which window a connection offers, and keeps INET's variables in step, since INET checks arriving segments
/// against them.
class ReceiveWindow {
  public:
    ReceiveWindow(tcp::TcpStateVariables& state, tcp::TcpReceiveQueue& queue, int64_t initialBufferBytes);

    /// The handshake is over: from now on the window is scaled, and the buffer tunes itself.
    void startTuning(protocol::Time now, int64_t mss, bool ramps);
    /// Only a full segment times the round trip, since the sender of a short one may have paused.
    void onEcho(protocol::Time now, protocol::TimestampTick echo, bool isFullSegment);
    /// Says whether the segment has widened the window.
    bool onData(int64_t bytes, int64_t bytesBeyondHole);
    /// `arrived` counts the bytes that have come in order, read or not.
    void onRead(protocol::Time now, int64_t arrived);

    int64_t initialBytes() const { return initialSize; }
    /// A window that can double is worth a segment. INET would leave a closed one to the peer's persist timer.
    bool isWorthAnUpdate() const;
    bool hasNarrowed() const { return room() < lastAdvertised; }
    /// The window field of a segment that leaves now. What was offered before is never taken back.
    uint16_t advertise();

  private:
    int scale() const;
    int64_t offered() const;
    int64_t room() const;

    tcp::TcpStateVariables& state;
    tcp::TcpReceiveQueue& queue;
    int64_t initialSize;
    int64_t beyondHole = 0;
    int64_t lastAdvertised = 0;
    std::optional<protocol::ReceiveBuffer> buffer;
    protocol::TimestampTick lastEcho{};
};

} // namespace tunnelsim
