#include "tunnelsim/security/ssh/rules/SshChannel.h"

#include "tunnelsim/security/ssh/rules/StreamMap.h"

#include <gtest/gtest.h>

namespace tunnelsim::protocol::ssh {

namespace {

struct Pair {
    explicit Pair(bool confirms = true, const ChannelSettings& settings = {100'000, 10'000}) : settings(settings)
    {
        opener.open(30);
        exchange();
        confirms ? acceptor.confirm() : acceptor.abort();
        exchange();
    }

    void exchange()
    {
        for (int round = 0; round < 3; round++) {
            for (const Message& message : opener.takeOutput())
                ASSERT_TRUE(acceptor.receive(message));
            for (const Message& message : acceptor.takeOutput())
                ASSERT_TRUE(opener.receive(message));
        }
    }

    ChannelSettings settings;
    Channel opener{7, settings};
    Channel acceptor{3, settings};
};

} // namespace

TEST(SshChannel, TheWindowReturnsOnlyForWhatIsRead)
{
    Pair pair;
    for (int packet = 0; packet < 10; packet++)
        ASSERT_TRUE(pair.acceptor.receive(pair.opener.data(10'000, {})));
    pair.exchange();
    EXPECT_EQ(pair.opener.sendWindow(), 0);
    pair.acceptor.onConsumed(25'000, {});
    pair.exchange();
    EXPECT_EQ(pair.opener.sendWindow(), 25'000);
    EXPECT_FALSE(pair.acceptor.receive(pair.opener.data(25'001, {})));
}

TEST(SshChannel, ATunnelsWindowGrowsByFourBytesWithEachPacket)
{
    const ChannelSettings settings{100'000, 10'000, false, true};
    Pair pair(true, settings);
    for (int packet = 0; packet < 40; packet++) {
        pair.acceptor.receive(pair.opener.data(1500, {}));
        pair.acceptor.onConsumed(1500, {});
    }
    pair.exchange();
    EXPECT_EQ(pair.opener.sendWindow(), 100'000 + 40 * 4);
}

TEST(SshChannel, ItAdjustsAfterMoreThanThreePackets)
{
    Pair pair;
    for (int packet = 1; packet <= 4; packet++) {
        pair.acceptor.receive(pair.opener.data(10'000, {}));
        pair.acceptor.onConsumed(10'000, {});
        EXPECT_EQ(pair.acceptor.takeOutput().size(), packet == 4 ? 1U : 0U);
    }
}

TEST(SshChannel, AnEofThatOvertakesDataWaitsForIt)
{
    Pair pair;
    const Message data = pair.opener.data(500, {4, true, true});
    pair.opener.finish();
    pair.acceptor.finish();
    pair.exchange();
    EXPECT_FALSE(pair.acceptor.isAtEnd() || pair.acceptor.isClosed() || pair.acceptor.isAborted());
    pair.acceptor.receive(data);
    pair.acceptor.onConsumed(500, data.lane);
    pair.exchange();
    EXPECT_TRUE(pair.opener.isClosed() && pair.acceptor.isClosed());
    EXPECT_FALSE(pair.opener.isAborted() || pair.acceptor.isAborted());
}

TEST(SshChannel, ARefusalOrAnAbortEndsBothEnds)
{
    const Pair refused(false);
    EXPECT_TRUE(refused.opener.isAborted() && refused.opener.isClosed() && refused.acceptor.isClosed());
    Pair aborted;
    aborted.opener.abort();
    aborted.exchange();
    EXPECT_TRUE(aborted.acceptor.isAborted() && aborted.opener.isClosed() && aborted.acceptor.isClosed());
}

TEST(StreamMap, ChannelsShareStreamsEvenlyOnceAllAreTaken)
{
    StreamMap map(4);
    std::string streams;
    for (uint32_t channel = 0; channel < 5; channel++)
        streams += std::to_string(map.streamFor(channel, 0));
    EXPECT_EQ(streams, "12312");
    map.release(1);
    map.release(4);
    EXPECT_EQ(map.streamFor(0, 9), 2);
    EXPECT_EQ(map.streamFor(0, 0), 1);
}

} // namespace tunnelsim::protocol::ssh
