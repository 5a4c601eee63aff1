#pragma once

#include "tunnelsim/security/quic/rules/QuicStream.h"
#include "tunnelsim/security/tls/rules/TlsEndpoint.h"

#include <array>

namespace tunnelsim::protocol::quic {

/// TLS 1.3 in CRYPTO frames, and the keys that each space has from it (RFC 9001, section 4).
class Handshake {
  public:
    /// A TLS message that was made or taken in, for whoever counts the work.
    struct Handled {
        Record record;
        bool isOwn;
    };

    /// What an end tells its peer.
    struct TransportParameters {
        int64_t maxWindow;
        Duration idleTimeout;
    };

    Handshake(Role role, const TlsSettings& settings, int ticketBytes, TransportParameters own);

    void receive(Time now, Space space, const Frame& frame);
    SendStream& outgoing(Space space) { return sending[space]; }
    const SendStream& outgoing(Space space) const { return sending[space]; }
    void discard(Space space) { isDiscarded[space] = true; }

    bool canSend(Space space) const { return space <= sendsUpTo && !isDiscarded[space]; }
    bool canRead(Space space) const { return space <= readsUpTo && !isDiscarded[space]; }
    bool hasDiscarded(Space space) const { return isDiscarded[space]; }
    /// No value until the peer's parameters have arrived.
    const std::optional<TransportParameters>& peerParameters() const { return peers; }

    const TlsEndpoint& tls() const { return endpoint; }
    std::vector<Handled> takeHandled() { return std::exchange(handled, {}); }

  private:
    struct Carried {
        Record record;
        TransportParameters parameters;
    };

    void sendOwnMessages();

    TlsEndpoint endpoint;
    TransportParameters own;
    std::optional<TransportParameters> peers;
    std::array<SendStream, 3> sending{SendStream(Frame::Kind::Crypto), SendStream(Frame::Kind::Crypto),
                                      SendStream(Frame::Kind::Crypto)};
    std::array<ReceiveStream, 3> receiving;
    Space sendsUpTo = INITIAL;
    Space readsUpTo = INITIAL;
    std::array<bool, 3> isDiscarded{};
    std::vector<Handled> handled;
};

} // namespace tunnelsim::protocol::quic
