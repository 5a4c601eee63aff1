#pragma once

namespace tunnelsim {

/// A channel that may be a fast wire behind a shaper. The interface that sends on it then does the shaping.
class IShapeable {
  public:
    virtual ~IShapeable() = default;
    virtual bool isShaped() const = 0;
};

} // namespace tunnelsim
