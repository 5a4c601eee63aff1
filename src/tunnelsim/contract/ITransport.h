#pragma once

#include "tunnelsim/contract/IConnection.h"
#include "tunnelsim/contract/ICpu.h"

#include <functional>
#include <limits>
#include <type_traits>

namespace tunnelsim {

/// What a transport's connections can do. The layer above refuses a transport that cannot carry it.
struct Service {
    bool reliable = true;
    bool ordered = true;
    /// The longest message that arrives in one piece; 0 for a byte stream.
    int64_t maxMessageBytes = 0;
    /// A longer write could never be delivered. The cause completes an error message.
    int64_t maxWriteBytes = std::numeric_limits<int64_t>::max();
    const char *writeLimitCause = "";
    int streams = 1;
    /// Whether a message above IConnection::packetBytes() is lost, or cut into pieces that may be lost.
    bool followsPathMtu = false;
    /// Whether such a message is always lost.
    bool dropsLongMessages = false;
    /// Whether IConnection::setFlows() has an effect.
    bool weighted = false;
    /// The most of a byte stream that one system call reads.
    int64_t readBytes = 0;
    /// Whether a tunnel over it carries IP packets without a TUN device's header.
    bool wantsBarePackets = false;
    /// The MSS to which a tunnel with a device of this MTU lowers that of TCP's SYNs. Empty if it leaves them alone.
    std::function<int(int deviceMtu)> mssLimit;
    /// What a tunnel over it does with ECN by default.
    EcnMode ecnMode = EcnMode::Off;
    /// Whether the layers above it work without system calls.
    bool isInKernel = false;
    /// Whether a tunnel over it has no real device, as with IPsec: it wraps packets whole, and as the link takes them.
    bool isTransform = false;
    /// Whether its connections implement ISctpControls, and whether they use the keys that they are given.
    bool isSctp = false;
    bool authenticates = false;
    /// Whether an unreliable transport makes its writer wait for the path, as a reliable one always does.
    bool controlsCongestion = false;
    /// Whether a carrier runs in the process that uses it, so that a read or a write is no system call.
    bool isInProcess = false;

    /// For a layer that makes each write one message of the transport below, with so many bytes more.
    void keepWithin(const Service& below, int64_t overhead)
    {
        if (below.maxWriteBytes - overhead < maxWriteBytes) {
            maxMessageBytes = maxWriteBytes = below.maxWriteBytes - overhead;
            writeLimitCause = below.writeLimitCause;
        }
    }
};

/// A carrier or security module, which makes connections for the module above it. Addresses and ports are the
/// carrier's parameters, so the layers above need not know them.
class ITransport {
  public:
    /// Returns the listener for a connection that is not yet open, or null to refuse it.
    using Acceptor = std::function<IConnection::IListener *(IConnection&)>;

    static constexpr const char *DESCRIPTION = "a carrier or a security layer";

    virtual ~ITransport() = default;

    /// The layer above asks this after INITSTAGE_LOCAL, to refuse a transport that cannot carry it.
    virtual Service service() const = 0;
    /// Starts a connection to the server, which the transport owns. The listener hears onOpened() or onClosed() later.
    virtual IConnection& connect(IConnection::IListener& listener) = 0;
    /// A server calls this once. The acceptor is then asked about each connection that a client starts.
    virtual void listen(Acceptor acceptor) = 0;
};

inline cModule *moduleBelow(cModule *module, const char *gateName = "lower")
{
    return module->gateHalf(gateName, cGate::OUTPUT)->getPathEndGate()->getOwnerModule();
}

/// The transport at the other end of a module's `lower` gate, as the module's process sees it.
template <typename Transport = ITransport> Transport& transportBelow(cModule *module, const char *gateName = "lower")
{
    cModule *below = moduleBelow(module, gateName);
    auto *transport = dynamic_cast<Transport *>(below);
    if (transport == nullptr)
        throw cRuntimeError("The gate %s must lead to %s, not to %s", gateName, Transport::DESCRIPTION,
                            below->getFullPath().c_str());
    if constexpr (std::is_same_v<Transport, ITransport> || std::is_same_v<Transport, ISockets> ||
                  std::is_same_v<Transport, IDatagrams>)
        if (ICpu *cpu = ICpu::of(*module))
            return cpu->seenFrom(*module, *transport);
    return *transport;
}

} // namespace tunnelsim
