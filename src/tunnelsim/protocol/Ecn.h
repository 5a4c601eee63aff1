#pragma once

#include <cstdint>

namespace tunnelsim::protocol {

/// The ECN field of an IP header, with its values on the wire (RFC 3168, section 5). A queue may turn either ECT into
/// CE, which is a mark, where it would drop another packet.
enum class Ecn : uint8_t { NotEct = 0, Ect1 = 1, Ect0 = 2, Ce = 3 };

} // namespace tunnelsim::protocol
