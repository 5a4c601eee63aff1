#include "tunnelsim/ledger/rules/EModel.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace tunnelsim::voice {

namespace {
constexpr Codec CODECS[] = {{"g711", 64000, 0, 0, 25.1}, {"g729", 8000, 0.005, 11, 19}};

// What G.107's default values make of Ro and Is, and its TELR and WEPL.
constexpr double SIGNAL_TO_NOISE = 94.77;
constexpr double SIMULTANEOUS_IMPAIRMENT = 1.41;
constexpr double TALKER_ECHO_LOSS = 65;
constexpr double ECHO_PATH_LOSS = 110;

double smoothExcess(double ratingOfEcho, double softness)
{
    const double half = (SIGNAL_TO_NOISE - ratingOfEcho) / 2;
    return half + std::hypot(half, softness);
}

/// Idte.
double talkerEcho(double ms)
{
    const double weighted =
        TALKER_ECHO_LOSS - 40 * std::log10((1 + ms / 10) / (1 + ms / 150)) + 6 * std::exp(-0.3 * ms * ms);
    return (smoothExcess(80 + 2.5 * (weighted - 14), 10) - 1) * (1 - std::exp(-ms));
}

/// Idle.
double listenerEcho(double ms)
{
    return smoothExcess(10.5 * (ECHO_PATH_LOSS + 7) / std::pow(2 * ms + 1, 0.25), 13);
}

/// Idd.
double slowTurns(double ms)
{
    const auto norm = [](double x) { return std::pow(1 + std::pow(x, 6), 1.0 / 6); };
    const double octaves = std::log2(std::max(ms / 100, 1.0));
    return 25 * (norm(octaves) - 3 * norm(octaves / 3) + 2);
}
} // namespace

const Codec& codecNamed(const std::string& name)
{
    for (const Codec& codec : CODECS)
        if (name == codec.name)
            return codec;
    throw std::invalid_argument("must be one of g711, g729");
}

double rating(const Codec& codec, double mouthToEarSeconds, double lossRate, double burstRatio)
{
    const double ms = 1000 * mouthToEarSeconds;
    const double percent = 100 * lossRate;
    const double equipment =
        codec.impairment + (95 - codec.impairment) * percent / (percent / burstRatio + codec.lossRobustness);
    return SIGNAL_TO_NOISE - SIMULTANEOUS_IMPAIRMENT - talkerEcho(ms) - listenerEcho(ms) - slowTurns(ms) - equipment;
}

double opinionScore(double rating)
{
    const double r = std::clamp(rating, 0.0, 100.0);
    return std::max(1.0, 1 + 0.035 * r + 7e-6 * r * (r - 60) * (100 - r));
}

} // namespace tunnelsim::voice
