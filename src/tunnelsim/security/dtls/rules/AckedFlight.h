#pragma once

#include "tunnelsim/security/dtls/rules/Flight.h"

#include <list>

namespace tunnelsim::protocol::dtls {

/// A flight of DTLS 1.3, of which only the parts that no ACK has named are sent again (RFC 9147, section 7.2).
class AckedFlight {
  public:
    /// In one transmission (section 5.8.3).
    static constexpr int MOST_RECORDS = 10;

    AckedFlight() = default;
    explicit AckedFlight(const std::vector<Message>& messages);

    bool isAcknowledged() const { return pieces.empty(); }
    /// Whether anything that is due has been sent before.
    bool repeats() const;
    /// All that is not acknowledged becomes due.
    void repeat();
    /// What a later record has overtaken becomes due, and so does what was sent by `overdue`. Returns whether the ACK
    /// had news.
    bool onAck(const std::vector<RecordNumber>& numbers, Time overdue);
    /// What is due, in at most MOST_RECORDS records. Each is as full as its datagram allows.
    std::vector<Datagram> pack(Time now, int datagramBytes, RecordLayer& records);

  private:
    struct Piece {
        Fragment fragment;
        int epoch;
        bool isDue = true;
        std::vector<RecordNumber> sentIn{};
        /// Of its latest record among all of the flight's, and when that left.
        int place = 0;
        Time sentAt{};
    };
    using Place = std::list<Piece>::iterator;

    Record fillRecord(Time now, Place first, int plaintextBytes, RecordLayer& records);

    std::list<Piece> pieces;
    int recordsSent = 0;
};

} // namespace tunnelsim::protocol::dtls
