#include "tunnelsim/common/HostLifecycle.h"
#include "tunnelsim/common/IcmpMessage.h"
#include "tunnelsim/common/IpParameters.h"
#include "tunnelsim/common/Milestone.h"
#include "tunnelsim/common/RawSocket.h"
#include "tunnelsim/ledger/Ledger.h"

#include <inet/common/SimpleModule.h>

#include <map>

namespace tunnelsim {

namespace {
const simsignal_t REQUEST_SENT_SIGNAL = cComponent::registerSignal("requestSent");
const simsignal_t RTT_SIGNAL = cComponent::registerSignal("rtt");
} // namespace

class Pinger : public SimpleModule, public HostLifecycle {
  public:
    ~Pinger() override { cancelAndDelete(timer); }

  protected:
    int numInitStages() const override { return NUM_INIT_STAGES; }

    void initialize(int stage) override
    {
        SimpleModule::initialize(stage);
        if (stage != INITSTAGE_APPLICATION_LAYER)
            return;
        constexpr int MAX_ICMP_PAYLOAD = 65507;
        size = B(intInRange(par("size"), 1, MAX_ICMP_PAYLOAD));
        duration = positiveTimeParameter(par("duration"));
        positiveTimeParameter(par("interval"));
        destination = addressParameter(par("remoteAddress"));
        onHostUp();
        load = &Ledger::get().addProbe(*this, duration != SIMTIME_MAX && isDurationAskedFor());
        timer = new cMessage("ping");
        scheduleAtStartTime(this, milestone, timer);
    }

    void handleMessage(cMessage *message) override
    {
        if (message == timer)
            sendRequest();
        else {
            receive(*check_and_cast<Packet *>(message));
            delete message;
        }
    }

    void onHostUp() override
    {
        socket = makeRawSocket(versionOf(destination), gate("socketOut"));
        socket->bind(&icmpProtocol(versionOf(destination)), L3Address());
    }

  private:
    // A time limit may well come before the default.
    bool isDurationAskedFor() const
    {
        const char *value = getEnvir()->getConfigEx()->getParameterValue(getFullPath().c_str(), "duration", true);
        return !opp_isempty(value) && opp_strcmp(value, "default") != 0;
    }

    void sendRequest()
    {
        load->onStarted();
        load->onOpened();
        const auto sequenceNumber = static_cast<uint16_t>(requests++);
        socket->sendTo(makeEchoRequest(versionOf(destination), identifier(), sequenceNumber, size), destination);
        sentAt[sequenceNumber] = simTime();
        emit(REQUEST_SENT_SIGNAL, true);

        const simtime_t interval = positiveTimeParameter(par("interval"));
        if (interval < duration - (simTime() - *load->startedAt))
            scheduleAfter(interval, timer);
        else
            load->onDone();
    }

    // The socket gets all of the host's ICMP.
    void receive(const Packet& packet)
    {
        const IcmpMessage reply = icmpMessageIn(packet);
        if (reply.kind != IcmpMessage::Kind::EchoReply || reply.identifier != identifier())
            return;
        if (const auto request = sentAt.extract(reply.sequenceNumber)) {
            load->onProgress();
            emit(RTT_SIGNAL, simTime() - request.mapped());
        }
    }

    int identifier() const { return getId() & 0xffff; }

    B size = B(0);
    simtime_t duration;
    L3Address destination;

    std::unique_ptr<INetworkSocket> socket;
    Milestone milestone;
    cMessage *timer = nullptr;
    int64_t requests = 0;
    Load *load = nullptr;
    std::map<int, simtime_t> sentAt;
};

Define_Module(Pinger);

} // namespace tunnelsim
