#include "Measured.h"
#include "tunnelsim/security/openvpn/rules/DataFormat.h"
#include "tunnelsim/security/openvpn/rules/NeighbourEntry.h"
#include "tunnelsim/security/openvpn/rules/OpenVpnFragments.h"

#include <gtest/gtest.h>

#include <numeric>

namespace tunnelsim::protocol::openvpn {
namespace {
using namespace std::chrono_literals;

DataFormat formatOf(const Row& row)
{
    DataFormat format{{&findPacketCipher(row.at("cipher")), &findPacketMac(row.at("mac"))}};
    if (row.count("device") > 0) {
        format.fragmentLimit = std::stoi(row.at("fragment"));
        format.isTap = row.at("device") == "tap";
    }
    return format;
}

TEST(OpenVpnData, PacketsAndFragmentsHaveTheMeasuredSizes)
{
    for (const auto& [table, size] : {std::pair("openvpn_packet_sizes.csv", 30U), {"openvpn_frames.csv", 72U}}) {
        const std::vector<Row> rows = readMeasured(table);
        ASSERT_EQ(rows.size(), size);
        for (const Row& row : rows) {
            const DataFormat format = formatOf(row);
            std::string sizes;
            for (const int part : format.cut(std::stoi(row.at("payload_bytes")) + format.frameHeaderBytes()))
                sizes += (sizes.empty() ? "" : " ") + std::to_string(format.packetBytes(part));
            EXPECT_EQ(sizes, row.at("packet_bytes"));
        }
    }
}

TEST(OpenVpnData, MssfixLeavesTheMeasuredMss)
{
    const std::vector<Row> rows = readMeasured("openvpn_mss.csv");
    ASSERT_EQ(rows.size(), 17U);
    for (const Row& row : rows) {
        const auto mssfix = row.at("mssfix") != "0" ? std::optional(std::stoi(row.at("mssfix"))) : std::nullopt;
        EXPECT_EQ(formatOf(row).fixedMss(row.at("carrier") == "tcp", std::stoi(row.at("mtu")), mssfix),
                  std::stoi(row.at("mss")));
    }
    const DataFormat gcm{{&findPacketCipher("aes-256-gcm")}};
    EXPECT_EQ(gcm.fixedMss(true, 1500, {}), 1386);
    EXPECT_EQ(gcm.fixedMss(false, 1480, {}), 1440);
    EXPECT_EQ(gcm.fixedMss(false, 1480, 1400), 1308);
}

TEST(OpenVpnData, EveryFrameIsCutIntoAtMost32PartsThatFit)
{
    for (const int limit : {256, 257, 259, 1001}) {
        const DataFormat format{{&findPacketCipher("aes-256-cbc"), &findPacketMac("hmac-sha256")}, limit};
        for (int bytes = 1; bytes <= format.longest(65507); bytes += 3) {
            const std::vector<int> parts = format.cut(bytes);
            ASSERT_EQ(std::accumulate(parts.begin(), parts.end(), 0), bytes);
            ASSERT_LE(parts.size(), 32U);
            ASSERT_LE(format.packetBytes(parts.front()), limit);
        }
    }
}

TEST(OpenVpnData, PartsMakeAFrameInAnyOrder)
{
    Fragments fragments;
    EXPECT_FALSE(fragments.add({1, 1, 2}, 0s));
    EXPECT_FALSE(fragments.add({0, 2, 3}, 0s));
    EXPECT_TRUE(fragments.add({}, 0s));
    EXPECT_FALSE(fragments.add({0, 0, 3}, 0s));
    EXPECT_TRUE(fragments.add({1, 0, 2}, 0s));
    EXPECT_TRUE(fragments.add({0, 1, 3}, 0s));
}

TEST(OpenVpnData, APartWaitsFor24FurtherFramesOrTenSeconds)
{
    const auto completes = [](int64_t newest, Time at) {
        Fragments fragments;
        fragments.add({0, 0, 2}, 0s);
        fragments.add({newest, 0, 2}, 0s);
        return fragments.add({0, 1, 2}, at);
    };
    EXPECT_TRUE(completes(24, 9s));
    EXPECT_FALSE(completes(25, 9s));
    EXPECT_FALSE(completes(24, 10s));
}

/// When it asks, in the seconds from `from` to `to`, while `eachSecond` happens.
template <typename Event> std::vector<int> requests(NeighbourEntry& entry, int from, int to, Event eachSecond)
{
    std::vector<int> seconds;
    for (int second = from; second < to; second++) {
        eachSecond(Time(std::chrono::seconds(second)));
        if (entry.poll(std::chrono::seconds(second)))
            seconds.push_back(second);
    }
    return seconds;
}

TEST(NeighbourEntry, AsksThreeTimesAndGivesUp)
{
    NeighbourEntry entry(30s);
    entry.onUse(0s);
    EXPECT_TRUE(entry.isAsking());
    EXPECT_EQ(requests(entry, 0, 60, [](Time) {}), (std::vector{0, 1, 2}));
    EXPECT_FALSE(entry.isAsking() || entry.isKnown());
}

TEST(NeighbourEntry, ChecksAnAddressThatItOnlyOverheardFiveSecondsAfterItsUse)
{
    NeighbourEntry entry(30s);
    entry.onRequest();
    EXPECT_EQ(requests(entry, 0, 100, [](Time) {}), std::vector<int>{});
    EXPECT_EQ(requests(entry, 100, 108, [&](Time now) { entry.onUse(now); }), (std::vector{105, 106, 107}));
    EXPECT_TRUE(entry.isKnown());
    entry.poll(108s);
    EXPECT_FALSE(entry.isKnown());
}

TEST(NeighbourEntry, ChecksAnAddressInUseUnlessTcpConfirmsIt)
{
    for (const bool confirms : {false, true}) {
        NeighbourEntry entry(30s);
        entry.onReply(0s);
        const auto use = [&](Time now) {
            entry.onUse(now);
            if (confirms)
                entry.confirm(now);
        };
        EXPECT_EQ(requests(entry, 0, 36, use), confirms ? std::vector<int>{} : std::vector{35});
    }
}

} // namespace
} // namespace tunnelsim::protocol::openvpn
