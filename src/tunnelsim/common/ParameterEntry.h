#pragma once

#include "tunnelsim/common/Parameters.h"

namespace tunnelsim {

/// One `{key: value}` of a parameter that is a list of them. Mistakes stop the run and name the entry and the key.
class ParameterEntry {
  public:
    /// Refuses any key that is not in `keys`.
    static std::vector<ParameterEntry> readAll(const cPar& parameter, const std::vector<std::string>& keys);

    bool has(const char *key) const { return values->containsKey(key); }
    int64_t integer(const char *key, int64_t min, int64_t max) const;
    double number(const char *key, double min, double max, const char *unit = nullptr) const;
    simtime_t time(const char *key) const;
    std::string text(const char *key) const;
    [[noreturn]] void refuse(const std::string& reason) const;

  private:
    ParameterEntry(const cPar& parameter, const cValueMap *values) : parameter(&parameter), values(values) {}
    const cValue& get(const char *key) const;

    const cPar *parameter;
    const cValueMap *values;
};

} // namespace tunnelsim
