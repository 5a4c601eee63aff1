#include "tunnelsim/traffic/CallEnd.h"

#include "tunnelsim/common/HostLifecycle.h"
#include "tunnelsim/common/Milestone.h"
#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/ledger/Ledger.h"

namespace tunnelsim {

namespace {
const simsignal_t VOICE_DELAY_SIGNAL = cComponent::registerSignal("delay");
} // namespace

CallEnd::CallEnd(cSimpleModule& module, Flow& spoken)
    : module(module), spoken(spoken), timer(module, "talk", [this] { talk(); })
{
    spoken.isReliable = false;
    spoken.senderState = [this] { return connection != nullptr ? connection->senderState() : SenderState{}; };
}

void CallEnd::setJitterBuffer(const cModule& module, voice::Stream& stream)
{
    stream.jitterBuffer = doubleInRange(module.par("jitterBuffer"), 0, 10);
    stream.adaptInterval = doubleInRange(module.par("adaptInterval"), 0.1);
}

int64_t CallEnd::packetBytes(const voice::Stream& stream)
{
    constexpr int RTP_HEADER_BYTES = 12;
    return RTP_HEADER_BYTES + std::lround(stream.codec->bitsPerSecond * stream.packetInterval / 8);
}

void CallEnd::forEachPacket(const cModule& reader, const ChunkPtr& data,
                            const std::function<void(const VoicePacket&)>& visit)
{
    forEachPiece<VoicePacket>(data, [&](const Piece<VoicePacket>& piece) {
        if (piece.whole == nullptr)
            throw cRuntimeError(&reader, "Received data that is no part of a call");
        if (B(piece.offset + piece.length) == piece.whole->getChunkLength())
            visit(*piece.whole);
    });
}

void CallEnd::talkFor(simtime_t duration)
{
    spoken.onOpened();
    timeLeft = duration;
    talk();
}

void CallEnd::talk()
{
    const voice::Stream& stream = spoken.call.value().stream;
    const simtime_t interval = stream.packetInterval;
    const auto packet = makeShared<VoicePacket>();
    packet->setChunkLength(B(packetBytes(stream)));
    packet->setFlow(spoken.id);
    packet->setDueAt(simTime());
    packet->setCodec(stream.codec->name);
    packet->setPacketInterval(interval);
    packet->setTimeLeft(timeLeft);
    packet->markImmutable();
    if (connection != nullptr && !isLost && connection->isWritable()) {
        Delivery delivery;
        delivery.ordered = false;
        delivery.maxRetransmissions = 0;
        connection->send(packet, delivery);
    }
    spoken.onWritten(lengthOf(packet));
    spoken.messages.onWritten(simTime());
    timeLeft -= timeLeft == SIMTIME_MAX ? SIMTIME_ZERO : interval;
    if (timeLeft > 0) {
        timer.setAfter(interval);
        return;
    }
    spoken.onAllWritten();
    module.emit(readySignal(), true);
}

void CallEnd::hear(const VoicePacket& packet)
{
    if (isLost)
        return;
    Flow& heard = Ledger::get().flows.at(packet.getFlow());
    if (heard.attach(module, simTime(), {}))
        setJitterBuffer(module, heard.call.value().stream);
    heard.onRead(packet.getChunkLength().get<B>());
    heard.onMessageRead(packet.getDueAt());
    module.emit(VOICE_DELAY_SIGNAL, simTime() - packet.getDueAt());
}

void CallEnd::onClosed(const IConnection *closed, const std::string& failure)
{
    if (closed != connection)
        return;
    connection = nullptr;
    isLost = isLost || failure == HOST_DOWN;
    if (!spoken.isOver())
        spoken.onFailed(failure);
}

} // namespace tunnelsim
