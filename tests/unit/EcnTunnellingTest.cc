#include "tunnelsim/protocol/EcnTunnelling.h"

#include <gtest/gtest.h>

#include <array>
#include <string>

namespace tunnelsim::protocol {
namespace {

constexpr std::array FIELDS{Ecn::NotEct, Ecn::Ect0, Ecn::Ect1, Ecn::Ce};

/// N, 0, 1 and C for the fields in that order, and x for a drop.
char letterOf(std::optional<Ecn> ecn)
{
    return ecn ? "N10C"[static_cast<int>(*ecn)] : 'x';
}

std::string outerFields(EcnMode mode)
{
    std::string row;
    for (const Ecn inner : FIELDS)
        row += letterOf(outerEcn(mode, inner));
    return row;
}

/// One word for each inner field, with one letter for each outer field.
std::string forwardedFields(EcnMode mode)
{
    std::string table;
    for (const Ecn inner : FIELDS) {
        table += table.empty() ? "" : " ";
        for (const Ecn outer : FIELDS)
            table += letterOf(forwardedEcn(mode, inner, outer));
    }
    return table;
}

TEST(EcnTunnelling, NormalModeIsFiguresThreeAndFourOfRfc6040)
{
    EXPECT_EQ(outerFields(EcnMode::Rfc6040), "N01C");
    EXPECT_EQ(forwardedFields(EcnMode::Rfc6040), "NNNx 001C 111C CCCC");
}

TEST(EcnTunnelling, LinuxResetsAMarkOutsideAndNeverDrops)
{
    EXPECT_EQ(outerFields(EcnMode::Linux), "N010");
    EXPECT_EQ(forwardedFields(EcnMode::Linux), "NNNN 000C 111C CCCC");
}

TEST(EcnTunnelling, OffLeavesTheInnerFieldAlone)
{
    EXPECT_EQ(outerFields(EcnMode::Off), "NNNN");
    EXPECT_EQ(forwardedFields(EcnMode::Off), "NNNN 0000 1111 CCCC");
}

} // namespace
} // namespace tunnelsim::protocol
