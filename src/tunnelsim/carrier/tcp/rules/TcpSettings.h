#pragma once

#include "tunnelsim/congestion/RateReduction.h"
#include "tunnelsim/protocol/Time.h"

#include <cstdint>

namespace tunnelsim::protocol {

/// Linux's smallest segment size: 8 bytes of data beside 40 of options.
constexpr int MIN_MSS = 48;

enum class RtoFormula { Rfc6298, Linux };
enum class Backoff { Rfc, FreeBsd };
enum class RetryRule { Linux, Count };
enum class LossDetection { Rack, DupThreshold };
enum class BufferAccounting { Memory, Payload };
enum class Nagle { Off, Rfc896, Minshall };

/// What a TCP profile chooses. TunnelTcp.ned documents each field; the defaults are the `linux` profile.
struct TcpSettings {
    Duration initialRto = std::chrono::seconds(1);
    Duration minRto = std::chrono::milliseconds(200);
    Duration maxRto = std::chrono::seconds(120);
    RtoFormula rtoFormula = RtoFormula::Linux;
    Backoff backoff = Backoff::Rfc;
    int maxRetransmissions = 15;
    RetryRule retryRule = RetryRule::Linux;
    Duration timerTick = std::chrono::milliseconds(4);

    Duration keepAliveTime = std::chrono::seconds(7200);
    Duration keepAliveInterval = std::chrono::seconds(75);
    int keepAliveProbes = 9;

    LossDetection lossDetection = LossDetection::Rack;
    bool tailLossProbe = true;
    bool undo = true;
    Reduction reduction = Reduction::Proportional;
    int initialWindow = 10;
    bool requestsEcn = false;
    bool segmentationOffload = true;

    Nagle nagle = Nagle::Minshall;
    Duration ackDelay = std::chrono::milliseconds(40);
    bool adaptiveAcks = true;

    BufferAccounting sendBufferAccounting = BufferAccounting::Memory;
    int64_t minSendBuffer = 46080;
    int64_t maxSendBuffer = 4194304;
    int64_t segmentHeadroom = 576;
    int64_t initialReceiveBuffer = 81920;
    bool receiveWindowRamp = true;
};

} // namespace tunnelsim::protocol
