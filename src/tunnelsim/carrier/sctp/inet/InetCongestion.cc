#include "tunnelsim/carrier/sctp/inet/InetCongestion.h"

#include "tunnelsim/carrier/sctp/inet/TunnelSctpAssociation.h"
#include "tunnelsim/carrier/sctp/rules/SctpWindows.h"

namespace tunnelsim {

void InetCongestion::start(bool cmt, bool followsLinux)
{
    // Linux's window also grows by a SACK that fills no gap. With CMT, each path's own progress decides.
    const bool growsBehindGap = followsLinux && !cmt;
    association.setCongestionHooks({
        [this, growsBehindGap](Path *path, uint32_t bytes, bool advanced) {
            onBytesAcknowledged(path, bytes, advanced || growsBehindGap);
        },
        [this] { onSackProcessed(); },
        [this](Path *path) { onTimeout(path); },
        [this](Path *path) { onIdle(path); },
    });
    if (!cmt)
        return;
    sctp::SctpStateVariables& state = *association.state;
    state.allowCMT = true;
    state.cmtCCVariant = sctp::SctpStateVariables::CCCV_CMT;
    state.cmtCUCVariant = sctp::SctpStateVariables::CUCV_PseudoCumAckV2;
    state.cmtUseDAC = false;
    // Without a share of the receive window for each path, one path's losses stall all.
    state.cmtBufferSplitVariant = sctp::SctpStateVariables::CBSV_ReceiverOnly;
    state.cmtBufferSplittingUsesOSB = true;
}

void InetCongestion::onBytesAcknowledged(Path *path, uint32_t bytes, bool advanced)
{
    if (path->cwnd <= path->ssthresh) {
        association.cwndUpdateBytesAcked(path, bytes, advanced);
        return;
    }
    // A call adds at most one packet.
    for (int flow = 0; flow < flows; flow++)
        association.cwndUpdateBytesAcked(path, bytes, advanced);
    // A window that is not used earns nothing for later (RFC 9260, section 7.2.2).
    path->partialBytesAcked = std::min(path->partialBytesAcked, path->cwnd);
}

void InetCongestion::onSackProcessed()
{
    for (const auto& [address, path] : association.sctpPathMap)
        if (path->requiresRtx && !path->fastRecoveryActive)
            path->cwnd = protocol::windowToHalve(path->cwnd, flows);
    association.cwndUpdateAfterSack();
}

void InetCongestion::onTimeout(Path *path)
{
    path->cwnd = protocol::windowToHalve(path->cwnd, flows);
    association.cwndUpdateAfterRtxTimeout(path);
}

// INET would reset the window after one RTO, even with data outstanding.
void InetCongestion::onIdle(Path *path)
{
    const uint32_t decayed = protocol::windowAfterIdleRto(path->cwnd, path->pmtu);
    if (decayed == path->cwnd)
        return;
    if (path->outstandingBytes == 0)
        path->cwnd = decayed;
    association.startTimer(path->CwndTimer, path->pathRto);
}

} // namespace tunnelsim
