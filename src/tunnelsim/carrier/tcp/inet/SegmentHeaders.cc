#include "tunnelsim/carrier/tcp/inet/SegmentHeaders.h"

#include "tunnelsim/carrier/tcp/inet/Sequence.h"
#include "tunnelsim/carrier/tcp/inet/TcpOptions.h"

namespace tunnelsim {

std::optional<protocol::Ack> SegmentHeaders::read(const tcp::TcpHeader& header, int64_t payloadBytes, int64_t sent)
{
    const auto offsetOf = [&](uint32_t number) { return unwrap(number, sequenceNumberOf(sent), sent); };
    protocol::Ack ack;
    ack.offset = offsetOf(header.getAckNo());
    if (ack.offset > sent)
        return std::nullopt;
    ack.window = int64_t{header.getWindow()} << (state.ws_enabled && !header.getSynBit() ? state.snd_wnd_scale : 0);
    ack.carriesData = payloadBytes > 0;
    ack.echoesMark = state.ect && header.getEceBit() && !header.getSynBit();
    const TcpOptions options = TcpOptions::read(header);
    for (const auto& [start, end] : options.sackBlocks)
        ack.sackBlocks.push_back({offsetOf(start), offsetOf(end)});
    if (options.timestamp) {
        if (options.timestamp->echo != 0)
            ack.echoedTimestamp = protocol::TimestampTick(options.timestamp->echo);
        if (tcp::seqLE(header.getSequenceNo(), state.last_ack_sent)) // RFC 7323, section 4.3
            state.ts_recent = std::max(state.ts_recent, options.timestamp->value);
    }
    return ack;
}

Ptr<tcp::TcpHeader> SegmentHeaders::write(int64_t offset, bool fin, protocol::SackReporter& reporter, int64_t room)
{
    auto header = makeShared<tcp::TcpHeader>();
    header->setSequenceNo(sequenceNumberOf(offset));
    header->setAckNo(state.rcv_nxt);
    header->setAckBit(true);
    header->setFinBit(fin);
    state.last_ack_sent = state.rcv_nxt;

    TcpOptions options;
    if (state.ts_enabled)
        options.timestamp = {tcp::TcpConnection::convertSimtimeToTS(simTime()), state.ts_recent};
    if (state.sack_enabled)
        for (const protocol::Range& block : reporter.takeBlocks(sackBlocksThatFit(room)))
            options.sackBlocks.emplace_back(state.irs + 1 + block.start, state.irs + 1 + block.end);
    options.write(*header);
    return header;
}

int64_t SegmentHeaders::sackBytes(const protocol::SackReporter& reporter, int64_t room) const
{
    return TcpOptions::sackBytes(std::min(reporter.blockCount(), sackBlocksThatFit(room)));
}

size_t SegmentHeaders::sackBlocksThatFit(int64_t room) const
{
    const int64_t optionSpace =
        tcp::TCP_OPTIONS_MAX_SIZE.get<B>() - (state.ts_enabled ? TcpOptions::TIMESTAMP_BYTES : 0);
    return state.sack_enabled ? TcpOptions::sackBlocksIn(std::min(room, optionSpace)) : 0;
}

} // namespace tunnelsim
