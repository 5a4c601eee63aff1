#pragma once

#include "tunnelsim/protocol/Time.h"
#include "tunnelsim/security/openvpn/rules/Packet.h"

#include <map>

namespace tunnelsim::protocol::openvpn {

/// The frames of which --fragment has received some parts. Nothing repeats a lost part.
class Fragments {
  public:
    /// Returns whether the frame is now whole. No part may come twice.
    bool add(const Fragment& fragment, Time now);

  private:
    struct Partial {
        int parts = 0;
        Time lastAt{};
    };

    std::map<int64_t, Partial> partials;
    int64_t newest = 0;
};

} // namespace tunnelsim::protocol::openvpn
