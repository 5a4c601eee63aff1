#pragma once

#include <map>
#include <string>
#include <vector>

namespace tunnelsim {

/// A carrier that a word in `layers` can name after its slash.
struct CarrierKind {
    /// In lower case.
    std::string word;
    /// The name of a NED type `like ICarrier`.
    std::string type;
    /// Whether it retransmits, which limits how deep it nests.
    bool isReliable = false;
    /// Whether a server's carriers for several clients can listen on one port. Otherwise each gets its own.
    bool sharesPort = false;
    /// The word of the carrier that it runs over, if it takes that one's ports.
    std::string portsOf{};

    const std::string& portOwner() const { return portsOf.empty() ? word : portsOf; }
};

/// A kind of tunnel that `layers` can name.
struct LayerKind {
    /// In lower case.
    std::string word;
    /// The name of a NED type `like ISecurity`.
    std::string type;
    /// A tunnel without protection sets this to false, and has no type.
    bool hasSecurity = true;
    /// The words of the carriers that it runs over, with the usual one first.
    std::vector<std::string> carriers;
    /// Why it runs over no other. This follows its word in an error message.
    std::string need = "is made for no other carrier";
    /// Qtenv's name for it. If this is empty, the type's name stands in capitals.
    std::string caption;
    /// The port by which Wireshark knows it, or 0. The outermost layer of this kind gets that port.
    int wellKnownPort = 0;
    /// The defaults of `suite` for layer 1, 2 and so on, repeating. Without any, it has those of the default kind.
    std::vector<std::string> suites;
    /// Whether a Tunnel is of this kind when nothing names its layers.
    bool isDefault = false;
    /// Whether its program sets SO_KEEPALIVE. This is the default of its carrier's `keepAlive`.
    bool keepsAlive = false;
    /// Whether its ends agree on keys before any data passes.
    bool shakesHands = true;
    /// Whether its program connects again by itself, once it has noticed that its connection has ended.
    bool connectsAgain = false;
    /// Whether its server has one thread for all clients, and not a process for each.
    bool sharesProcess = false;
    /// The carriers, by their words, over which it has another NED type than `type`.
    std::map<std::string, std::string> typesByCarrier;
};

/// A static object of one of these types makes a word known to `layers`, in this library or in a user's. A
/// user's library is loaded last, so its word takes the place of a shipped one.
struct RegisterCarrier {
    explicit RegisterCarrier(CarrierKind kind);
};

struct RegisterLayer {
    explicit RegisterLayer(LayerKind kind);
};

/// One tunnel of a stack.
struct Layer {
    const LayerKind& kind;
    const CarrierKind& carrier;

    /// The name of the NED type of its security, or an empty string.
    const std::string& type() const
    {
        const auto other = kind.typesByCarrier.find(carrier.word);
        return other != kind.typesByCarrier.end() ? other->second : kind.type;
    }
};

/// Reads words that are separated by spaces or "+". Each names a layer, and after a slash its carrier if that is not
/// the usual one. Throws std::invalid_argument with the reason.
std::vector<Layer> parseLayers(const std::string& text);

const LayerKind& defaultLayerKind();

/// Qtenv's name for a NED type of security or carrier.
std::string captionOfType(const std::string& type);

/// The captions of the reliable carriers, joined by "or".
std::string reliableCarriers();

} // namespace tunnelsim
