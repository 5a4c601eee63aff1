#pragma once

#include "tunnelsim/carrier/sctp/SctpPaths.h"

namespace tunnelsim {

/// Adds, deletes and prefers addresses of a running association (RFC 5061). INET's own ADD-IP makes one change for
/// each host, never repeats a lost request, leaves a new path without a window, and frees a path that still has data.
class SctpAddresses : public SctpPaths {
  protected:
    /// This host's address on the way to a remote one.
    L3Address sourceTowards(const L3Address& remote) const;
    /// Lets the host's SCTP find this association for every pair of its addresses.
    void registerAddressPairs();

    void startAddressChanges();
    /// Returns false if it is no ASCONF or ASCONF-ACK.
    bool handleAddressChunk(const sctp::SctpChunk& chunk, const L3Address& source);

  private:
    void beginChange();
    void sendChange();
    void onChangeAcknowledged();
    void apply(const sctp::SctpParameter& request);
    void reconfirmPathsFrom(const L3Address& local);

    const AddressChange& change() const { return options.addressChanges[changesDone]; }
    uint32_t serialNumber() const { return initTsn + static_cast<uint32_t>(changesDone); }

    simtime_t establishedAt;
    size_t changesDone = 0;
    uint32_t peerChangesDone = 0;
    /// Of the change that is outstanding, if any.
    int attempts = 0;
    Path *lastTried = nullptr;
    Timer changeTimer{*this, "ASCONF", [this] { attempts == 0 ? beginChange() : sendChange(); }};
};

} // namespace tunnelsim
