#pragma once

#include <string>

namespace tunnelsim::voice {

/// A codec with its packet loss concealment, as ITU-T G.113 rates it in its appendix I.
struct Codec {
    const char *name;
    int bitsPerSecond;
    /// What it waits for beyond the frames of a packet.
    double lookAheadSeconds;
    /// Ie and Bpl.
    double impairment;
    double lossRobustness;
};

/// Throws std::invalid_argument with the known names.
const Codec& codecNamed(const std::string& name);

/// The rating R of the E-model (ITU-T G.107), with its default values for all that a network does not change.
/// `burstRatio` is the mean length of a burst of losses, over the length that it would have by chance.
double rating(const Codec& codec, double mouthToEarSeconds, double lossRate, double burstRatio);

/// The mean opinion score, from 1 to 4.5.
double opinionScore(double rating);

} // namespace tunnelsim::voice
