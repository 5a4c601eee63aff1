#include "tunnelsim/common/Inet.h"

#include <algorithm>
#include <cmath>

namespace tunnelsim {

/// `record=median` for a statistic. It keeps every value.
class MedianRecorder : public cNumericResultRecorder {
  protected:
    void collect(simtime_t_cref /*time*/, double value, cObject * /*details*/) override { values.push_back(value); }

    void finish(cResultFilter * /*previous*/) override
    {
        std::sort(values.begin(), values.end());
        const double median = values.empty() ? NAN : (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
        opp_string_map attributes = getStatisticAttributes();
        getEnvir()->recordScalar(getComponent(), getResultName().c_str(), median, &attributes);
    }

  private:
    std::vector<double> values;
};

Register_ResultRecorder("median", MedianRecorder);

} // namespace tunnelsim
