#include "tunnelsim/carrier/tcp/inet/ReceiveWindow.h"

#include <inet/transportlayer/tcp/TcpReceiveQueue.h>

namespace tunnelsim {

ReceiveWindow::ReceiveWindow(tcp::TcpStateVariables& state, tcp::TcpReceiveQueue& queue, int64_t initialBufferBytes)
    : state(state), queue(queue), initialSize(std::min<int64_t>(initialBufferBytes, state.maxRcvBuffer))
{
}

void ReceiveWindow::startTuning(protocol::Time now, int64_t mss, bool ramps)
{
    // Without timestamps the receiver has no round trip to tune its buffer by.
    buffer.emplace(now, state.ts_enabled ? initialSize : state.maxRcvBuffer, state.maxRcvBuffer, mss, ramps);
}

void ReceiveWindow::onEcho(protocol::Time now, protocol::TimestampTick echo, bool isFullSegment)
{
    if (std::exchange(lastEcho, echo) != echo && isFullSegment)
        buffer->onRttSample(std::chrono::floor<protocol::TimestampTick>(now) - echo);
}

bool ReceiveWindow::onData(int64_t bytes, int64_t bytesBeyondHole)
{
    beyondHole = bytesBeyondHole;
    return buffer->onSegment(bytes, queue.getAmountOfBufferedBytes() + bytesBeyondHole);
}

void ReceiveWindow::onRead(protocol::Time now, int64_t arrived)
{
    buffer->onRead(now, arrived - queue.getAmountOfBufferedBytes());
}

bool ReceiveWindow::isWorthAnUpdate() const
{
    const int64_t available = room();
    return available > 0 && available >= 2 * offered();
}

uint16_t ReceiveWindow::advertise()
{
    lastAdvertised = std::max(room(), offered());
    state.rcv_wnd = lastAdvertised;
    state.rcv_adv = state.rcv_nxt + state.rcv_wnd;
    return state.rcv_wnd >> scale();
}

// The window of a SYN is never scaled. INET scales that of a repeated SYN+ACK and then cuts it to 16 bits.
int ReceiveWindow::scale() const
{
    return buffer && state.ws_enabled ? static_cast<int>(state.rcv_wnd_scale) : 0;
}

int64_t ReceiveWindow::offered() const
{
    return buffer ? static_cast<int32_t>(state.rcv_adv - state.rcv_nxt) : 0;
}

int64_t ReceiveWindow::room() const
{
    const int64_t size = buffer ? buffer->size() : initialSize;
    const int64_t unread = queue.getAmountOfBufferedBytes();
    const int64_t most = buffer ? buffer->mostToOffer(unread + beyondHole) : size;
    const int64_t free = std::min<int64_t>({size - unread, most, int64_t{TCP_MAX_WIN} << scale()});
    // RFC 1122, section 4.2.3.3: no silly windows.
    return free < std::min<int64_t>(state.snd_mss, size / 2) ? 0 : free >> scale() << scale();
}

} // namespace tunnelsim
