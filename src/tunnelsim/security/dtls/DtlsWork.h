#pragma once

#include "tunnelsim/contract/Work.h"
#include "tunnelsim/security/dtls/rules/DtlsRecord.h"
#include "tunnelsim/security/tls/rules/Operations.h"

#include <set>

namespace tunnelsim {

/// Charges a process for the cryptography of one DTLS session. A message that is repeated costs no second
/// public-key operation.
class DtlsWork {
  public:
    DtlsWork() = default;
    DtlsWork(Work work, protocol::Role role, const protocol::CipherSuite& suite)
        : work(work), role(role), protection(protocol::recordOperations(suite))
    {
    }

    void onSent(const protocol::dtls::Record& record) { spend(record, role, protocol::operationsToSend); }

    void onReceived(const protocol::dtls::Record& record)
    {
        spend(record, protocol::peerOf(role), protocol::operationsToReceive);
    }

  private:
    template <typename PublicKey>
    void spend(const protocol::dtls::Record& record, protocol::Role sender, PublicKey publicKey)
    {
        if (!work.takesTime())
            return;
        if (record.epoch > 0)
            work.compute(protection, record.plaintextBytes);
        record.forEachFragment([&](const protocol::dtls::Fragment& fragment) {
            const protocol::HandshakeTerms& terms = fragment.fields->terms;
            if (terms.suite != nullptr &&
                paidFor.emplace(record.epoch, fragment.content, sender, terms.group.number).second)
                work.compute(publicKey(fragment.content, sender, terms));
        });
    }

    Work work;
    protocol::Role role = protocol::Role::Client;
    Algorithms protection;
    std::set<std::tuple<int, protocol::Content, protocol::Role, int>> paidFor;
};

} // namespace tunnelsim
