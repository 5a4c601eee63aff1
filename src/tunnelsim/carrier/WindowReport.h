#pragma once

#include "tunnelsim/contract/IConnection.h"

namespace tunnelsim {

/// Emits a connection's congestion window and round trip from its carrier, whose path says which layer it belongs to.
inline void emitWindow(cModule& carrier, const IConnection& connection)
{
    static const simsignal_t windowSignal = cComponent::registerSignal("window");
    static const simsignal_t roundTripSignal = cComponent::registerSignal("roundTrip");
    if (!carrier.mayHaveListeners(windowSignal) && !carrier.mayHaveListeners(roundTripSignal))
        return;
    if (const std::optional<SenderState::Recovery> recovery = connection.senderState().recovery) {
        carrier.emit(windowSignal, recovery->windowBytes);
        carrier.emit(roundTripSignal, recovery->roundTrip);
    }
}

} // namespace tunnelsim
