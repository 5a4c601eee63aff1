#pragma once

#include "tunnelsim/common/Inet.h"

#include <functional>

namespace tunnelsim {

class IDatagrams;
class ISockets;
class ITransport;

/// A process or the kernel. The model's code runs at once and runs up a debt; then() waits until a core has paid it.
class IThread {
  public:
    virtual ~IThread() = default;

    virtual void spendOnSystemCalls(int calls, int64_t bytesCopied) = 0;
    /// One call of a cipher or MAC, or with no bytes one public-key operation. The name is one of the profile's.
    virtual void spendOnAlgorithm(const std::string& algorithm, int64_t bytes) = 0;
    /// What an action spends and defers comes before all that was waiting, as a function comes before its caller's
    /// rest.
    virtual void then(std::function<void()> action) = 0;
    /// Whether it computes just now, or waits for a core or an accelerator.
    virtual bool isBusy() const = 0;
};

/// A host's cores.
class ICpu {
  public:
    virtual ~ICpu() = default;

    /// Null if the module's host has no CPU.
    static ICpu *of(const cModule& module);

    /// Each application and each tunnel of the host is one process.
    virtual IThread& processOf(const cModule& module) = 0;
    virtual IThread& kernel() = 0;
    virtual bool areAllCoresBusy() const = 0;
    /// Refuses the parameter that asks for an algorithm without a cost.
    virtual void requireCost(const std::string& algorithm, const cPar& cause) = 0;

    /// The transport as a module's process sees it: calls take time, and nothing arrives while the process is busy.
    virtual ITransport& seenFrom(cModule& module, ITransport& transport) = 0;
    virtual ISockets& seenFrom(cModule& module, ISockets& transport) = 0;
    virtual IDatagrams& seenFrom(cModule& module, IDatagrams& transport) = 0;
};

} // namespace tunnelsim
