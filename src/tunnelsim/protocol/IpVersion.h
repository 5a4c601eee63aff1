#pragma once

namespace tunnelsim::protocol {

enum class IpVersion { V4 = 4, V6 = 6 };

/// Every link must carry so long an IPv6 packet (RFC 8200, section 5).
constexpr int IPV6_LEAST_MTU = 1280;

/// Without options.
constexpr int ipHeaderBytes(IpVersion version)
{
    return version == IpVersion::V6 ? 40 : 20;
}

/// What a size that was worked out for IPv4 must be corrected by.
constexpr int bytesBeyondIpv4(IpVersion version)
{
    return ipHeaderBytes(version) - ipHeaderBytes(IpVersion::V4);
}

constexpr int ipAndUdpBytes(IpVersion version)
{
    return ipHeaderBytes(version) + 8;
}

constexpr int ipAndTcpBytes(IpVersion version)
{
    return ipHeaderBytes(version) + 20;
}

} // namespace tunnelsim::protocol
