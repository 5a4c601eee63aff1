#pragma once

#include "tunnelsim/common/Chunks.h"
#include "tunnelsim/protocol/Writer.h"

#include <inet/common/Protocol.h>

#include <functional>
#include <optional>

namespace tunnelsim {

namespace wire = protocol::wire;

/// One record or packet of a security layer, as Qtenv and the log show it.
struct RecordView {
    const Protocol *protocol;
    /// What it is, such as the name of a handshake message.
    std::string content;
    /// Its numbers, each made by numbered().
    std::string detail;
    int64_t bytes;
    /// What it protects, or null. All else of the record counts as coming before that.
    ChunkPtr inside;
    /// This takes the place of the protocol's descriptive name, where that is too long for a packet's name.
    const char *shortName = nullptr;
    /// Whether anybody on the path can read `inside`, because the record has no cipher.
    bool isInClear = false;
};

inline std::string numbered(const char *name, int64_t number)
{
    return std::string(", ") + name + " " + std::to_string(number);
}

/// What a protocol tells captures and dissectors about one of its chunks. It is asked only while somebody looks, so it
/// never changes a run. As it stands, it describes a chunk that is all filler.
class WireView {
  public:
    /// The user data of a transport whose header chunk holds that data itself.
    struct HeldData {
        const Protocol *protocol;
        std::vector<ChunkPtr> pieces;
    };

    virtual ~WireView() = default;

    /// The chunk's first bytes. Filler makes up the rest of its length.
    virtual wire::Bytes bytes() const { return {}; }
    /// A security layer's records in the chunk, in order. Their lengths add up to the chunk's.
    virtual std::vector<RecordView> records() const { return {}; }

    // The rest is for the headers of transports.

    /// The name of a packet that has nothing with a name inside this header.
    virtual std::string packetName() const { return ""; }
    virtual std::optional<HeldData> heldData() const { return std::nullopt; }
    /// The bytes of this chunk and the next, if the two are mixed on the wire.
    virtual std::optional<wire::Bytes> bytesWith(const Chunk& /*next*/) const { return std::nullopt; }
    /// Where a checksum belongs that covers the segment and IP's pseudo-header.
    virtual std::optional<size_t> checksumOffset() const { return std::nullopt; }
};

/// The base of a view of the chunk type T.
template <typename T> class WireViewOf : public WireView {
  public:
    using ChunkType = T;

    explicit WireViewOf(const T& chunk) : chunk(chunk) {}

  protected:
    const T& chunk;
};

/// The view that is registered for the chunk's type, or else one of filler. It must not outlive the chunk.
std::unique_ptr<WireView> viewOf(const Chunk& chunk);

struct WireFormat {
    const std::type_info *chunkType;
    std::function<std::unique_ptr<WireView>(const Chunk&)> makeView;
    /// Those that its records and held data name.
    std::vector<const Protocol *> protocols;
};

std::vector<WireFormat>& wireFormats();

/// A static object of this type registers a view, with each protocol that the view names.
template <typename View> struct RegisterWireView {
    explicit RegisterWireView(std::vector<const Protocol *> protocols = {})
    {
        using T = typename View::ChunkType;
        const auto make = [](const Chunk& chunk) { return std::make_unique<View>(static_cast<const T&>(chunk)); };
        wireFormats().push_back({&typeid(T), make, std::move(protocols)});
    }
};

} // namespace tunnelsim
