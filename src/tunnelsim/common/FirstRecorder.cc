#include "tunnelsim/common/Inet.h"

#include <cmath>
#include <optional>

namespace tunnelsim {

/// `record=first` for a statistic, the counterpart of OMNeT++'s `last`.
class FirstRecorder : public cNumericResultRecorder {
  protected:
    void collect(simtime_t_cref /*time*/, double value, cObject * /*details*/) override
    {
        first = first.value_or(value);
    }

    void finish(cResultFilter * /*previous*/) override
    {
        opp_string_map attributes = getStatisticAttributes();
        getEnvir()->recordScalar(getComponent(), getResultName().c_str(), first.value_or(NAN), &attributes);
    }

  private:
    std::optional<double> first;
};

Register_ResultRecorder("first", FirstRecorder);

} // namespace tunnelsim
