#pragma once

namespace tunnelsim::protocol {

/// Gilbert and Elliott's chain of two states, of which one loses every frame and the other none.
class FrameLoss {
  public:
    /// The chance that the next frame is lost, if `rate` of all frames are, and `meanBurst` of them in a row.
    double chance(double rate, double meanBurst) const
    {
        // Independent losses have bursts of 1 / (1 - rate) frames, so nothing shorter is asked for by accident.
        if (state == State::Unknown || rate == 0 || meanBurst * (1 - rate) <= 1)
            return rate;
        return state == State::Losing ? 1 - 1 / meanBurst : rate / (meanBurst * (1 - rate));
    }

    void onFrame(bool isLost) { state = isLost ? State::Losing : State::Passing; }

  private:
    enum class State { Unknown, Passing, Losing };

    State state = State::Unknown;
};

} // namespace tunnelsim::protocol
