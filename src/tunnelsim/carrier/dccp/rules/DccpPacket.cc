#include "tunnelsim/carrier/dccp/rules/DccpPacket.h"

namespace tunnelsim::protocol::dccp {

namespace {
using wire::Bytes;
using wire::Writer;

enum Option { Mandatory = 1, ChangeL = 32, ConfirmL, ChangeR, ConfirmR, Vector = 38, Timestamp = 41, TimestampEcho };
enum FeatureNumber { Ccid = 1, ShortNumbers, Window, EcnIncapable, Ratio, SendAckVector };

constexpr int64_t LONGEST_OPTION_VALUE = 253;

void put(Writer& options, Option kind, const Bytes& value)
{
    options.number(1, kind).number(1, 2 + value.size()).add(value);
}

void putFeature(Writer& options, Option kind, Feature feature, int64_t value)
{
    const bool isRatio = feature == AckRatio;
    put(options, kind, Writer().number(1, isRatio ? Ratio : Window).number(isRatio ? 2 : 6, value));
}

/// What both ends of Linux want: CCID 2 with Ack Vectors, long numbers, and no ECN.
void putNegotiation(Writer& options, Type type)
{
    const auto ask = [&](Option kind, uint8_t feature, uint8_t value) {
        if (feature != Ccid)
            options.number(1, Mandatory);
        put(options, kind, {feature, value});
    };
    // The chosen value, and then the list of those that this end would take.
    const auto grant = [&](Option kind, uint8_t feature, uint8_t value) {
        put(options, kind, {feature, value, value});
    };
    if (type == Type::Request) {
        ask(ChangeL, Ccid, 2);
        ask(ChangeR, Ccid, 2);
    }
    else if (type == Type::Response) {
        grant(ConfirmL, Ccid, 2);
        grant(ConfirmR, Ccid, 2);
    }
    if (type == Type::Request || type == Type::Response) {
        ask(ChangeL, ShortNumbers, 0);
        ask(ChangeL, EcnIncapable, 1);
        ask(ChangeR, SendAckVector, 1);
        ask(ChangeL, SendAckVector, 1);
    }
    else {
        grant(ConfirmR, SendAckVector, 1);
        grant(ConfirmL, SendAckVector, 1);
    }
    if (type != Type::Request) {
        grant(ConfirmR, ShortNumbers, 0);
        grant(ConfirmR, EcnIncapable, 1);
    }
}

Bytes optionsOf(const Header& header)
{
    Writer options;
    if (header.timestampEcho)
        put(options, TimestampEcho, Writer().number(4, *header.timestampEcho));
    if (header.timestamp)
        put(options, Timestamp, Writer().number(4, *header.timestamp));
    const auto cells = static_cast<int64_t>(header.ackVector.size());
    for (int64_t done = 0; done < cells; done += LONGEST_OPTION_VALUE)
        put(options, Vector, wire::part(header.ackVector, done, std::min(cells - done, LONGEST_OPTION_VALUE)));
    if (header.negotiates)
        putNegotiation(options, header.type);
    for (const Feature feature : FEATURES) {
        if (const std::optional<int64_t> value = header.changes[feature])
            putFeature(options, ChangeL, feature, *value);
        if (const std::optional<int64_t> value = header.confirms[feature])
            putFeature(options, ConfirmR, feature, *value);
    }
    return Writer().fill((4 - options.size() % 4) % 4, 0).add(options);
}

bool hasServiceCode(const Header& header)
{
    return header.type == Type::Request || header.type == Type::Response;
}
} // namespace

const char *Header::name() const
{
    constexpr std::array NAMES{"Request",  "Response", "Data",  "Ack",  "DataAck",
                               "CloseReq", "Close",    "Reset", "Sync", "SyncAck"};
    return NAMES.at(static_cast<size_t>(type));
}

int Header::wireBytes() const
{
    const int fixed = 16 + (hasAck() ? 8 : 0) + (hasServiceCode(*this) || type == Type::Reset ? 4 : 0);
    return fixed + static_cast<int>(optionsOf(*this).size());
}

Bytes bytesOf(const Header& header, int sourcePort, int destinationPort)
{
    constexpr int LONG_NUMBERS = 1;
    Writer bytes;
    bytes.number(2, sourcePort).number(2, destinationPort).number(1, header.wireBytes() / 4).fill(3, 0);
    bytes.number(1, static_cast<int>(header.type) << 1 | LONG_NUMBERS).number(7, header.number);
    if (header.hasAck())
        bytes.number(8, header.acknowledged);
    if (hasServiceCode(header))
        bytes.number(4, 0);
    if (header.type == Type::Reset)
        bytes.number(1, static_cast<int>(header.resetCode)).fill(3, 0);
    return bytes.add(optionsOf(header));
}

Header resetFor(const Header& packet, ResetCode code)
{
    return {Type::Reset, packet.hasAck() ? packet.acknowledged + 1 : 0, packet.number, code};
}

} // namespace tunnelsim::protocol::dccp
