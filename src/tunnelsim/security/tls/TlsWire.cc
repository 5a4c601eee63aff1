#include "tunnelsim/inspection/WireView.h"
#include "tunnelsim/security/tls/TlsRecord_m.h"
#include "tunnelsim/security/tls/rules/TlsBytes.h"

namespace tunnelsim {

namespace {
const Protocol TLS("tls", "TLS");

class TlsView : public WireViewOf<TlsRecord> {
  public:
    using WireViewOf::WireViewOf;

    wire::Bytes bytes() const override { return wire::bytesOf(chunk.record); }

    std::vector<RecordView> records() const override
    {
        return {{&TLS, chunk.getContent(), numbered("number", chunk.record.sequenceNumber), chunk.record.wireBytes,
                 chunk.getPlaintext(), nullptr, chunk.getPlaintext() && hasNoCipher()}};
    }

  private:
    bool hasNoCipher() const
    {
        const std::vector<const protocol::CipherSuite *> suites = chunk.record.terms->suites();
        return std::all_of(suites.begin(), suites.end(), [](const protocol::CipherSuite *suite) {
            return suite->cipher.mode == protocol::BulkCipher::Mode::Null;
        });
    }
};

const RegisterWireView<TlsView> TLS_VIEW({&TLS});
} // namespace

} // namespace tunnelsim
