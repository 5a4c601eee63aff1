#pragma once

#include "tunnelsim/contract/SecurityLayer.h"
#include "tunnelsim/security/dtls/DtlsClient.h"
#include "tunnelsim/security/dtls/DtlsParameters.h"
#include "tunnelsim/security/dtls/DtlsServer.h"

#include <list>

namespace tunnelsim {

/// Over SCTP it stacks on the carrier's associations. Over UDP it has sockets of its own, so that a session can move.
class Dtls : public SecurityLayer {
  public:
    Service service() const override;
    IConnection& connect(IConnection::IListener& listener) override;
    void listen(Acceptor acceptor) override;

    // For the module's connections.
    DtlsParameters& parameters() { return *settings; }
    IDatagrams& carrier() { return *below; }
    void transmit(int socket, dtls::Datagram datagram, Ecn ecn = Ecn::NotEct);
    const Work& work() const { return process; }
    /// Refuses a message that no record holds.
    int recordBytesOf(const ChunkPtr& message) const;
    void recordSent(const dtls::Record& record);
    void recordPause(simtime_t duration);
    void record(const dtls::Event& event, int epoch);
    void remove(const DtlsClient& client);

  protected:
    void initialize(int stage) override;
    std::unique_ptr<StackedConnection> makeConnection(protocol::Role role) override;

  private:
    void checkSctp();

    std::unique_ptr<DtlsParameters> settings;
    /// Null over SCTP.
    IDatagrams *below = nullptr;
    Work process;
    std::list<DtlsClient> clients;
    std::unique_ptr<DtlsServer> server;
};

} // namespace tunnelsim
