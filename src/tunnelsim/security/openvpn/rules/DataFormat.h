#pragma once

#include "tunnelsim/protocol/IpVersion.h"
#include "tunnelsim/protocol/PacketCrypto.h"

#include <optional>

namespace tunnelsim::protocol::openvpn {

/// How the data channel turns a frame into packets. A frame is an IP packet, with TAP behind Ethernet's header.
struct DataFormat {
    PacketCrypto crypto;
    /// --fragment: the longest packet, or 0.
    int fragmentLimit = 0;
    bool isTap = false;

    int frameHeaderBytes() const;
    /// The packet for a frame, or for a part of one.
    int packetBytes(int frameBytes) const;
    /// The lengths of the parts in which a frame travels.
    std::vector<int> cut(int frameBytes) const;
    /// The longest IP packet that travels in one packet of at most so many bytes.
    int longestInOne(int mostBytes) const;
    /// The longest IP packet that travels at all, over a carrier that takes so many bytes.
    int longest(int carrierBytes) const;
    /// The MSS that --mssfix leaves in an IPv4 SYN, so that a segment makes an IP packet of at most `mssfix` bytes.
    /// Without that option it takes the value of --fragment, or else 1492 unless the user has chosen the device's MTU.
    int fixedMss(bool overStream, int deviceMtu, std::optional<int> mssfix, IpVersion outer = IpVersion::V4) const;

  private:
    int frameThatFits(int mostBytes) const;
};

} // namespace tunnelsim::protocol::openvpn
