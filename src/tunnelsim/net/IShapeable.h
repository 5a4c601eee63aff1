#pragma once

namespace tunnelsim {

/// A channel that may be a fast wire behind a shaper.
class IShapeable {
  public:
    virtual ~IShapeable() = default;
    /// Says whether it is. If so, the caller does the shaping from now on, and a frame keeps the channel busy for no
    /// time.
    virtual bool handOverShaping() = 0;
};

} // namespace tunnelsim
