#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/security/tls/KeyedSctp.h"

namespace tunnelsim {

class SecureSctp : public KeyedSctp {
  protected:
    protocol::ChunkProtection readProtection() override
    {
        const auto level = static_cast<int>(intInRange(par("level"), 0, 3));
        if (level != 2 && !clearStreams.empty())
            refuse(par("clearStreams"), "must be empty except at level 2, which alone encrypts selectively");
        if (level >= 2)
            handshakeWork().require({cipher->name}, par("cipher"));
        return protocol::ChunkProtection::ofSecureSctp(level, *cipher, clearStreams);
    }

    Work handshakeWork() override { return Work::ofKernel(*this); }
};

Define_Module(SecureSctp);

} // namespace tunnelsim
