#include "tunnelsim/security/ipsec/rules/Association.h"

#include <gtest/gtest.h>

namespace tunnelsim::protocol {
namespace {

PacketCrypto crypto(const std::string& cipher, const std::string& mac)
{
    return {&findPacketCipher(cipher), &findPacketMac(mac)};
}

// RFC 3602, section 4, cases 5 to 8, which have no integrity check.
TEST(Ipsec, SizesAreThoseOfTheRfcsExamples)
{
    const ipsec::Association transport{ipsec::Protocol::Esp, ipsec::Mode::Transport, crypto("aes-128-cbc", "none")};
    EXPECT_EQ(transport.protectedBytes(84), 124);
    EXPECT_EQ(transport.protectedBytes(48), 76);
    const ipsec::Association tunnel{ipsec::Protocol::Esp, ipsec::Mode::Tunnel, crypto("aes-128-cbc", "none")};
    EXPECT_EQ(tunnel.protectedBytes(84), 140);
    EXPECT_EQ(tunnel.protectedBytes(68), 124);
}

TEST(Ipsec, GcmPadsToWordsAndAhNotAtAll)
{
    const ipsec::Association gcm{ipsec::Protocol::Esp, ipsec::Mode::Tunnel, crypto("aes-128-gcm", "hmac-sha1")};
    EXPECT_EQ(gcm.protectedBytes(1002), 1002 + 54);
    EXPECT_EQ(gcm.protectedBytes(1003), 1003 + 57);
    EXPECT_EQ(gcm.innerMtu(1500), 1446);
    const ipsec::Association ah{ipsec::Protocol::Ah, ipsec::Mode::Transport, crypto("none", "hmac-sha1")};
    EXPECT_EQ(ah.protectedBytes(1003), 1003 + 24);
}

} // namespace
} // namespace tunnelsim::protocol
