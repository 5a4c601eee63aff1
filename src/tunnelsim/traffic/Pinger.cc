#include "tunnelsim/common/HostLifecycle.h"
#include "tunnelsim/common/IpParameters.h"
#include "tunnelsim/common/Milestone.h"
#include "tunnelsim/ledger/Ledger.h"

#include <inet/common/ProtocolTag_m.h>
#include <inet/common/SimpleModule.h>
#include <inet/common/packet/chunk/ByteCountChunk.h>
#include <inet/networklayer/contract/ipv4/Ipv4Socket.h>
#include <inet/networklayer/ipv4/Icmp.h>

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
        if (destination.getType() != L3Address::IPv4)
            refuse(par("remoteAddress"), "must be an IPv4 address or the path of a host that has one");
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
        socket = Ipv4Socket(gate("socketOut"));
        socket.bind(&Protocol::icmpv4, Ipv4Address());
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
        const auto request = makeShared<IcmpEchoRequest>();
        request->setIdentifier(identifier());
        request->setSeqNumber(sequenceNumber);
        auto *packet = new Packet("EchoRequest", makeShared<ByteCountChunk>(size));
        Icmp::insertChecksum(CHECKSUM_DECLARED_CORRECT, request, packet);
        packet->insertAtFront(request);
        packet->addTag<PacketProtocolTag>()->setProtocol(&Protocol::icmpv4);
        socket.sendTo(packet, destination.toIpv4());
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
        const auto reply = dynamicPtrCast<const IcmpEchoReply>(packet.peekAtFront<IcmpHeader>());
        if (reply == nullptr || reply->getIdentifier() != identifier())
            return;
        if (const auto request = sentAt.extract(reply->getSeqNumber())) {
            load->onProgress();
            emit(RTT_SIGNAL, simTime() - request.mapped());
        }
    }

    int identifier() const { return getId() & 0xffff; }

    B size = B(0);
    simtime_t duration;
    L3Address destination;

    Ipv4Socket socket;
    Milestone milestone;
    cMessage *timer = nullptr;
    int64_t requests = 0;
    Load *load = nullptr;
    std::map<int, simtime_t> sentAt;
};

Define_Module(Pinger);

} // namespace tunnelsim
