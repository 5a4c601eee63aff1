#include "tunnelsim/inspection/WireView.h"
#include "tunnelsim/security/tls/KeyedSctp.h"
#include "tunnelsim/security/tls/SecureSocketMessage_m.h"

namespace tunnelsim {

class SecureSocketSctp : public KeyedSctp {
  protected:
    protocol::ChunkProtection readProtection() override
    {
        process = Work::ofProcess(*this);
        encryption = {cipher->name};
        process.require(encryption, par("cipher"));
        return protocol::ChunkProtection::ofSecureSocket(*cipher);
    }

    Work handshakeWork() override { return process; }
    int64_t mostAddedBytes() const override { return protocol::secureSocketBytes(*cipher, 0); }

    Message wrap(Message message) override
    {
        const bool isClear = clearStreams.count(message.delivery.stream) > 0;
        message.delivery.protocolId = isClear ? CLEAR : ENCRYPTED;
        if (isClear)
            return message;
        process.compute(encryption, lengthOf(message.data));
        const auto encrypted = makeShared<SecureSocketMessage>();
        encrypted->setChunkLength(B(protocol::secureSocketBytes(*cipher, lengthOf(message.data))));
        encrypted->setPlaintext(message.data);
        encrypted->markImmutable();
        return {encrypted, message.delivery};
    }

    Message unwrap(Message message) override
    {
        if (std::exchange(message.delivery.protocolId, 0) == ENCRYPTED) {
            message.data = check_and_cast<const SecureSocketMessage *>(message.data.get())->getPlaintext();
            process.compute(encryption, lengthOf(message.data));
        }
        return message;
    }

  private:
    /// The payload protocol identifiers. The handshake has 0.
    enum : uint32_t { CLEAR = 1, ENCRYPTED };

    Work process;
    Algorithms encryption;
};

Define_Module(SecureSocketSctp);

namespace {
const Protocol SECURE_SOCKET("securesocket", "Secure Socket SCTP");

class SecureSocketView : public WireViewOf<SecureSocketMessage> {
  public:
    using WireViewOf::WireViewOf;

    std::vector<RecordView> records() const override
    {
        return {{&SECURE_SOCKET, "message", "", chunk.getChunkLength().get<B>(), chunk.getPlaintext(), "SS-SCTP"}};
    }
};

const RegisterWireView<SecureSocketView> SECURE_SOCKET_VIEW({&SECURE_SOCKET});
} // namespace

} // namespace tunnelsim
