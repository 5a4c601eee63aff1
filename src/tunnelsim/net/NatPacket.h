#pragma once

#include "tunnelsim/common/IpPackets.h"
#include "tunnelsim/net/rules/NatTable.h"

#include <functional>

namespace tunnelsim {

/// An IP packet that is taken apart, so that a NAT can read and change its two ends. It may be only the start of a
/// packet, as an ICMP error quotes it.
class NatPacket {
  public:
    using Endpoint = protocol::NatTable::Endpoint;

    explicit NatPacket(const ChunkPtr& packet);

    /// Whether it is TCP, UDP or ICMP.
    bool hasKnownProtocol() const;
    bool isLaterFragment() const { return ip->getFragmentOffset() > 0; }
    /// Whether it begins with ports, or with the identifier of a ping. The next five functions need that.
    bool hasPorts() const;
    bool isPingReply() const;
    Endpoint source() const { return endpoint(true); }
    Endpoint destination() const { return endpoint(false); }
    protocol::NatTcpFlags tcpFlags() const;
    void setPort(bool ofSource, int port);

    /// Lets the function change the packet that an ICMP error quotes. Returns false if this is no such error, if the
    /// quotation has no ports, or if the function returns false.
    bool editQuotation(const std::function<bool(NatPacket&)>& edit);
    void writeTo(Packet& packet) const;

    Ptr<Ipv4Header> ip;

  private:
    /// Null unless the payload begins with such a header.
    template <typename Header> const Header *header() const;
    Endpoint endpoint(bool ofSource) const;

    ChunkPtr payload;
};

} // namespace tunnelsim
