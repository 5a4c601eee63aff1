#pragma once

#include "tunnelsim/carrier/tcp/rules/TcpSender.h"
#include "tunnelsim/common/Inet.h"
#include "tunnelsim/contract/SenderState.h"

namespace tunnelsim {

/// Emits the sender's window, threshold, round trip, timeout and unacknowledged bytes, under INET's names for them.
void emitSenderState(cComponent& connection, const protocol::TcpSender& sender);

SenderState stateOf(const protocol::TcpSender& sender, int64_t retransmissions);

/// A sentence for the log, about a decision that the sender has just made.
std::string describeDecision(protocol::TcpSender::Decision decision, const protocol::TcpSender& sender);

} // namespace tunnelsim
