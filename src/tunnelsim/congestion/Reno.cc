#include "tunnelsim/congestion/LossBasedController.h"

namespace tunnelsim::protocol {

namespace {

/// Halves the window on congestion, and adds one packet for each window that arrives (RFC 5681).
class Reno : public LossBasedController {
  public:
    using LossBasedController::LossBasedController;

  protected:
    int thresholdAfterCongestion(const SenderState& /*sender*/, int packets) override
    {
        return std::max(packets / 2, 2);
    }

    int growth(const SenderState& /*sender*/, int packets, int delivered) override
    {
        return onePacketFor(packets, delivered);
    }
};

const RegisterController<Reno> RENO("reno");

} // namespace

} // namespace tunnelsim::protocol
