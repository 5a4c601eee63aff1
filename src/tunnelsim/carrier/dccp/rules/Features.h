#pragma once

#include "tunnelsim/carrier/dccp/rules/DccpPacket.h"

#include <utility>

namespace tunnelsim::protocol::dccp {

/// The values of both ends' features, and the changes that are under way (RFC 4340, section 6.3.2). Options ride on
/// packets that leave anyway, and a change is repeated on each until it is confirmed.
class Features {
  public:
    int64_t own(Feature feature) const { return ownValues[feature]; }
    int64_t peers(Feature feature) const { return peersValues[feature]; }
    /// The value that this end will have once the peer has confirmed it.
    int64_t wanted(Feature feature) const { return changes[feature].value_or(own(feature)); }
    bool hasOptions() const { return changes != FeatureValues{} || confirms != FeatureValues{}; }

    void change(Feature feature, int64_t value)
    {
        if (value != wanted(feature))
            changes[feature] = value;
    }

    void dropOptions() { changes = confirms = {}; }

    void writeTo(Header& header)
    {
        header.changes = changes;
        header.confirms = std::exchange(confirms, {});
    }

    void readFrom(const Header& header)
    {
        for (const Feature feature : FEATURES) {
            if (const std::optional<int64_t> value = header.changes[feature])
                confirms[feature] = peersValues[feature] = *value;
            if (const std::optional<int64_t> value = header.confirms[feature]; value && value == changes[feature]) {
                ownValues[feature] = *value;
                changes[feature].reset();
            }
        }
    }

  private:
    std::array<int64_t, FEATURES.size()> ownValues = INITIAL_VALUES;
    std::array<int64_t, FEATURES.size()> peersValues = INITIAL_VALUES;
    FeatureValues changes;
    FeatureValues confirms;
};

} // namespace tunnelsim::protocol::dccp
