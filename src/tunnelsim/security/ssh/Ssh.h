#pragma once

#include "tunnelsim/common/Status.h"
#include "tunnelsim/contract/Work.h"
#include "tunnelsim/security/ssh/SshSession.h"

#include <inet/common/SimpleModule.h>

#include <list>

namespace tunnelsim {

class Ssh : public SimpleModule, public ITransport, public IForwarding, private ISession::IListener {
  public:
    Service service() const override;
    IConnection& connect(IConnection::IListener& listener) override;
    void listen(Acceptor newAcceptor) override;

    void openSession(ISession::IListener& listener) override;
    void acceptSessions(ISession::IListener& listener) override;

    // For the module's sessions.
    const Work& work() const { return process; }
    /// Charges the process for a packet that is sent or received.
    void spendOn(const protocol::ssh::Packet& packet) const;
    void recordHandshake(simtime_t duration);
    void recordRekey(simtime_t pause);
    void recordChannels(int change);
    void recordWindowDrop();
    void recordSent(const SshPacket& packet, int stream);
    void recordReceived(const SshPacket& packet);
    void remove(const SshSession& session, const std::string& failure);

  protected:
    int numInitStages() const override { return NUM_INIT_STAGES; }
    void initialize(int stage) override;
    void handleMessage(cMessage *timer) override { Timer::run(timer); }

  private:
    void requireCosts();
    SshSession& add(protocol::Role role, ISession::IListener& listener);

    // With a payload that forwards nothing, the module is its sessions' listener.
    void onSessionOpened(ISession& /*session*/) override {}
    IConnection::IListener *onChannel(IChannel& channel, const Forward& forward) override;
    bool onListenRequest(ISession& /*session*/, const Forward& /*forward*/) override { return false; }
    void onListenAnswer(const Forward& /*forward*/, bool /*granted*/) override {}
    void onSessionClosed(ISession& /*session*/, const std::string& /*failure*/) override {}

    SshSettings settings;
    Work process;
    Algorithms packetOperations;
    Acceptor acceptor;
    std::list<SshSession> sessions;
    int channels = 0;
    Status status;
};

} // namespace tunnelsim
