#pragma once

#include "tunnelsim/common/RandomBits.h"
#include "tunnelsim/contract/IDatagrams.h"
#include "tunnelsim/security/dtls/DtlsDatagram_m.h"

namespace tunnelsim {

namespace dtls = protocol::dtls;

inline Ptr<const DtlsDatagram> toChunk(dtls::Datagram datagram)
{
    const auto chunk = makeShared<DtlsDatagram>();
    chunk->setChunkLength(B(datagram.bytes()));
    chunk->records = std::move(datagram.records);
    chunk->markImmutable();
    return chunk;
}

inline const std::vector<dtls::Record>& recordsOf(const ChunkPtr& data, const cComponent& receiver)
{
    const DtlsDatagram *datagram = wholeChunk<DtlsDatagram>(data);
    if (datagram == nullptr)
        throw cRuntimeError(&receiver, "Received a datagram that is no DTLS. Does the peer use DTLS?");
    return datagram->records;
}

} // namespace tunnelsim
