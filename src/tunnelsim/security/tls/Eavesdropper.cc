#include "tunnelsim/common/IpPackets.h"
#include "tunnelsim/common/Schedule.h"
#include "tunnelsim/contract/Contents.h"
#include "tunnelsim/protocol/Text.h"
#include "tunnelsim/security/tls/TlsRecord_m.h"
#include "tunnelsim/security/tls/rules/Diversity.h"

#include <inet/common/stlutils.h>

namespace tunnelsim {

namespace {
const simsignal_t SEEN_SIGNAL = cComponent::registerSignal("seen");
const simsignal_t EXPOSED_SIGNAL = cComponent::registerSignal("exposed");
const simsignal_t DIVERSITY_SIGNAL = cComponent::registerSignal("diversity");
} // namespace

class Eavesdropper : public IpHook {
  protected:
    void initialize(int stage) override
    {
        IpHook::initialize(stage);
        if (stage != INITSTAGE_APPLICATION_LAYER)
            return;
        const std::vector<std::string_view> names = protocol::allMechanisms();
        const std::vector<std::string> known(names.begin(), names.end());
        for (const ParameterEntry& entry : schedule.read({"breaks", "patchedAfter"})) {
            const std::string mechanism = protocol::toUpper(entry.text("breaks"));
            if (!contains(known, mechanism))
                entry.refuse("`breaks` must be one of " + opp_join(known, ", "));
            schedule.add(entry.time("at"), [this, mechanism] { openFaults[mechanism]++; });
            if (entry.has("patchedAfter"))
                schedule.add(entry.time("at") + entry.time("patchedAfter"),
                             [this, mechanism] { openFaults[mechanism]--; });
        }
        schedule.start();
        WATCH(bytesSeen);
        WATCH(bytesRead);
    }

    void handleMessage(cMessage *timer) override { Timer::run(timer); }

    void finish() override
    {
        if (bytesSeen > 0)
            emit(DIVERSITY_SIGNAL, protocol::diversityScore(aroundLastPayload));
    }

    Result datagramPreRoutingHook(Packet *packet) override
    {
        if (cameOverLink(*packet))
            open(packet->peekData(), {});
        return ACCEPT;
    }

  private:
    // A record that segments have cut is opened with its last byte.
    void open(const ChunkPtr& data, const protocol::Choices& around)
    {
        forEachElement(data, 0, lengthOf(data), [&](const ChunkPtr& element) {
            const auto [whole, offset] = originOf(element);
            if (dynamic_cast<const ApplicationData *>(whole) != nullptr)
                count(lengthOf(element), around);
            else if (B(offset + lengthOf(element)) != whole->getChunkLength())
                return;
            else if (const auto *envelope = dynamic_cast<const Envelope *>(whole))
                open(envelope->contents(), around);
            else if (const auto *record = dynamic_cast<const TlsRecord *>(whole); record && record->getPlaintext()) {
                protocol::Choices deeper = around;
                const protocol::HandshakeTerms& terms = *record->record.terms;
                for (const protocol::CipherSuite *suite : terms.suites())
                    deeper.push_back({suite, terms.group, terms.server});
                open(record->getPlaintext(), deeper);
            }
        });
    }

    void count(int64_t bytes, const protocol::Choices& around)
    {
        const auto hasFault = [&](std::string_view name) { return openFaults[std::string(name)] > 0; };
        const bool readable = std::all_of(around.begin(), around.end(),
                                          [&](const auto& choice) { return protocol::isBroken(choice, hasFault); });
        aroundLastPayload = around;
        bytesSeen += bytes;
        bytesRead += readable ? bytes : 0;
        emit(SEEN_SIGNAL, bytes);
        emit(EXPOSED_SIGNAL, readable ? bytes : 0);
    }

    Schedule schedule{*this};
    std::map<std::string, int> openFaults{{"NULL", 1}};
    protocol::Choices aroundLastPayload;
    int64_t bytesSeen = 0;
    int64_t bytesRead = 0;
};

Define_Module(Eavesdropper);

} // namespace tunnelsim
