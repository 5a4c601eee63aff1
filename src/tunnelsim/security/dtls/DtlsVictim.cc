#include "tunnelsim/common/IpPackets.h"
#include "tunnelsim/security/dtls/DtlsChunks.h"

namespace tunnelsim {

namespace {
const simsignal_t RECEIVED_SIGNAL = cComponent::registerSignal("received");
const simsignal_t PAYLOAD_RECEIVED_SIGNAL = cComponent::registerSignal("payloadReceived");
} // namespace

class DtlsVictim : public IpHook {
  protected:
    Result datagramLocalInHook(Packet *packet) override
    {
        emit(RECEIVED_SIGNAL, lengthOf(packet->peekData()));
        forEachPiece<DtlsDatagram>(packet->peekData(), [this](const Piece<DtlsDatagram>& piece) {
            if (piece.whole == nullptr || piece.offset > 0)
                return;
            for (const dtls::Record& record : piece.whole->records)
                if (record.content == protocol::Content::ApplicationData)
                    emit(PAYLOAD_RECEIVED_SIGNAL, record.plaintextBytes);
        });
        return ACCEPT;
    }
};

Define_Module(DtlsVictim);

} // namespace tunnelsim
