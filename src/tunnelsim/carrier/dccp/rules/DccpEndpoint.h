#pragma once

#include "tunnelsim/carrier/dccp/rules/Ccid2.h"
#include "tunnelsim/protocol/Role.h"

#include <string>

namespace tunnelsim::protocol::dccp {

/// One end of a connection (RFC 4340, section 8). After each call, its driver sends takeOutput() and looks at
/// deadline() and state().
class Endpoint {
  public:
    enum class State { Listen, Request, Respond, PartOpen, Open, CloseReq, Closing, Closed };

    /// A client sends its Request, and a server must be given one.
    Endpoint(Time now, Role role, int64_t firstNumber, const Settings& settings);
    Endpoint(const Endpoint&) = delete;
    Endpoint& operator=(const Endpoint&) = delete;

    /// Returns whether the packet has data for the application.
    bool receive(Time now, const Header& packet);
    bool isOpen() const { return current == State::PartOpen || current == State::Open; }
    bool maySend() const { return isOpen() && sender.maySend(); }
    /// Of the packets that this adds to the output, one has the data.
    void sendData(Time now, int64_t bytes);
    /// Ends both directions. The connection must be open.
    void close(Time now);
    void abort(const std::string& reason);
    void setPacketBytes(int64_t bytes) { packetBytes = bytes; }

    Time deadline() const { return std::min(repeatAt, isOpen() ? sender.deadline() : Time::max()); }
    void onDeadline(Time now);
    std::vector<Header> takeOutput() { return std::exchange(output, {}); }

    State state() const { return current; }
    /// Empty after an orderly close.
    const std::string& failure() const { return failureReason; }
    const Ccid2& congestion() const { return sender; }

  private:
    bool receiveFirst(Time now, const Header& packet);
    bool acknowledgesOwnPacket(const Header& packet) const;
    bool checkNumbers(Time now, const Header& packet);
    bool isUnexpected(const Header& packet) const;
    bool receiveValid(Time now, const Header& packet);
    bool receiveWhileOpen(Time now, const Header& packet);
    void onReset(ResetCode code);

    void enter(Time now, State state);
    /// Sends the packet that belongs to a state in which this end awaits an answer.
    void sendForState(Time now);
    void end(const std::string& reason);
    void send(Type type) { output.push_back(nextHeader(type, greatestReceived, 0)); }
    Header nextHeader(Type type, int64_t acknowledged, int64_t dataBytes);

    const Role role;
    State current = State::Listen;
    std::string failureReason;
    std::vector<Header> output;
    int64_t packetBytes;

    const int64_t firstSent;
    int64_t greatestSent;
    int64_t greatestAcknowledged;
    int64_t firstReceived = 0;
    int64_t greatestReceived = 0;
    /// The number of the packet that made the connection open.
    int64_t openedBy = 0;
    Time nextSyncAt{};

    Time repeatAt = Time::max();
    Duration repeatDelay{};
    int repeats = 0;
    std::optional<uint32_t> unechoedTimestamp;
    /// A client's answers to the server's wishes go on each packet until the server is heard again.
    bool owesNegotiation = false;

    Features features;
    Ccid2 sender;
    AckVector arrivals;
    int64_t unacknowledgedData = 0;
};

} // namespace tunnelsim::protocol::dccp
