#pragma once

namespace tunnelsim::protocol {

enum class Role { Client, Server };

} // namespace tunnelsim::protocol
