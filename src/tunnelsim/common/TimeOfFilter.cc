#include "tunnelsim/common/Inet.h"

namespace tunnelsim {

/// `source=timeOf(signal)` for a statistic: the time at which the signal was emitted.
class TimeOfFilter : public cNumericResultFilter {
  protected:
    bool process(simtime_t& time, double& value, cObject * /*details*/) override
    {
        value = time.dbl();
        return true;
    }
};

Register_ResultFilter("timeOf", TimeOfFilter);

} // namespace tunnelsim
