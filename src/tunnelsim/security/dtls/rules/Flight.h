#pragma once

#include "tunnelsim/protocol/RangeSet.h"
#include "tunnelsim/security/dtls/rules/RecordLayer.h"

namespace tunnelsim::protocol::dtls {

/// A handshake message, or a ChangeCipherSpec, as its sender keeps it for retransmission.
struct Message {
    Content content;
    int epoch;
    int messageSequence;
    std::shared_ptr<const HandshakeFields> fields;
    /// Without the header.
    int bytes;
};

/// A message's length without its header: TLS's, with the cookie and DTLS's own extensions.
int bodyBytes(Content content, Role sender, const HandshakeFields& fields);

/// In version 1.3 it holds the hash of the first hello, and a MAC.
int cookieBytes(const HandshakeFields& fields);

/// Fills datagrams of up to `datagramBytes` with the messages, in new records and in fragments where needed.
std::vector<Datagram> packFlight(const std::vector<Message>& flight, int datagramBytes, RecordLayer& records);

/// The peer's messages of one handshake, which arrive in any order, repeated, and cut differently each time.
class Reassembly {
  public:
    void add(const Fragment& fragment);
    /// Null until all of the message has arrived.
    std::shared_ptr<const HandshakeFields> complete(Content content) const;

  private:
    struct Partial {
        Fragment first;
        RangeSet received;
    };

    /// Only the ClientHello is sent twice, and there the later one counts.
    std::map<Content, Partial> messages;
};

} // namespace tunnelsim::protocol::dtls
