#include "tunnelsim/protocol/sctp/ChunkProtection.h"

#include <gtest/gtest.h>

namespace tunnelsim::protocol {

namespace {
ChunkProtection secureSctpAt(int level, const char *cipher = "aes-128-cbc")
{
    return ChunkProtection::ofSecureSctp(level, findPacketCipher(cipher), {2});
}

/// For DATA of streams 1 and 2, FORWARD-TSN, a control chunk and a keyless one: E if it is encrypted, A if it is only
/// authenticated.
std::string treatmentUnder(const ChunkProtection& protection, int key = 1)
{
    const std::pair<ChunkKind, int> chunks[] = {{ChunkKind::Data, 1},
                                                {ChunkKind::Data, 2},
                                                {ChunkKind::ForwardTsn, 0},
                                                {ChunkKind::Control, 0},
                                                {ChunkKind::Keyless, 0}};
    std::string letters;
    for (const auto& [kind, stream] : chunks)
        letters += protection.encrypts(kind, stream, key) ? 'E' : protection.authenticates(kind) ? 'A' : '-';
    return letters;
}
} // namespace

TEST(ChunkProtection, EachLevelOfSecureSctpCoversMore)
{
    EXPECT_EQ(treatmentUnder(secureSctpAt(0)), "-----");
    EXPECT_EQ(treatmentUnder(secureSctpAt(1)), "AAAA-");
    EXPECT_EQ(treatmentUnder(secureSctpAt(2)), "EAAA-");
    EXPECT_EQ(treatmentUnder(secureSctpAt(3)), "EEEE-");
    EXPECT_THROW(secureSctpAt(4), std::invalid_argument);
}

TEST(ChunkProtection, OnlyAStaticKeyEncryptsFromTheStart)
{
    const PacketCipher& cipher = findPacketCipher("aes-128-cbc");
    EXPECT_EQ(treatmentUnder(secureSctpAt(3), 0), "AAAA-");
    EXPECT_EQ(treatmentUnder(ChunkProtection::ofData(false, cipher), 0), "EEE--");
    EXPECT_EQ(treatmentUnder(ChunkProtection::ofData(true, findPacketCipher("none")), 0), "AAA--");
    EXPECT_EQ(treatmentUnder(ChunkProtection::ofSecureSocket(cipher)), "AAAA-");
}

TEST(ChunkProtection, NoPacketGrowsByMoreThanIsReserved)
{
    EXPECT_EQ(secureSctpAt(0).mostAddedBytes(), 0);
    EXPECT_EQ(secureSctpAt(1).mostAddedBytes(), 28);
    EXPECT_EQ(secureSctpAt(3).addedBytes(true, 1040), 28 + 8 + 16);
    EXPECT_EQ(secureSctpAt(2).addedBytes(true, 0), 28);
    for (const char *cipher : {"aes-128-cbc", "des-ede3-cbc", "aes-128-ctr", "aes-256-gcm"}) {
        const ChunkProtection protection = secureSctpAt(3, cipher);
        int most = 0;
        for (int bytes = 4; bytes <= 64; bytes += 4)
            most = std::max(most, protection.addedBytes(true, bytes));
        EXPECT_EQ(most, protection.mostAddedBytes()) << cipher;
    }
}

TEST(ChunkProtection, SecureSocketPadsOnlyForABlockCipher)
{
    EXPECT_EQ(secureSocketBytes(findPacketCipher("aes-128-cbc"), 15), 16 + 16);
    EXPECT_EQ(secureSocketBytes(findPacketCipher("aes-128-cbc"), 16), 16 + 32);
    EXPECT_EQ(secureSocketBytes(findPacketCipher("aes-128-ctr"), 15), 8 + 15);
    EXPECT_EQ(secureSocketBytes(findPacketCipher("aes-128-gcm"), 15), 8 + 15 + 16);
}

} // namespace tunnelsim::protocol
