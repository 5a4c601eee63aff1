#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/IpTwins.h"
#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/security/openvpn/OpenVpnConnection.h"
#include "tunnelsim/security/tls/shared/TlsParameters.h"

namespace tunnelsim {

class OpenVpn : public SecurityLayer {
  public:
    Service service() const override;

  protected:
    void initialize(int stage) override;
    bool acceptsAfterHandshake() const override { return true; }

    std::unique_ptr<StackedConnection> makeConnection(protocol::Role role) override
    {
        return std::make_unique<OpenVpnConnection>(shared, role, serviceBelow());
    }

  private:
    static constexpr int BY_DEVICE = -1;

    OpenVpnConnection::Shared shared;
    intval_t mssfix = BY_DEVICE;
};

Define_Module(OpenVpn);

void OpenVpn::initialize(int stage)
{
    SecurityLayer::initialize(stage);
    if (stage != INITSTAGE_LOCAL)
        return;
    const TlsParameters tls = readTlsParameters(*this);
    if (tls.keepsTickets)
        refuse(par("resumption"), "must be \"off\": OpenVPN resumes no session");
    protocol::openvpn::Settings& settings = shared.settings;
    settings.tls = tls.settings;
    settings.ipVersion = ipVersionOf(*moduleBelow(this));
    settings.crypto = {&parseParameter(par("cipher"), protocol::findPacketCipher),
                       &parseParameter(par("mac"), protocol::findPacketMac)};
    if (opp_stringendswith(settings.crypto.cipher->name, "-ctr"))
        refuse(par("cipher"), "must not be in counter mode, which OpenVPN lacks");
    settings.initialTimeout = toDuration(doubleInRange(par("initialTimeout"), 1e-3, 3600));
    settings.handshakeWindow = toDuration(doubleInRange(par("handshakeWindow"), 1e-3, 86400));
    mssfix = par("mssfix").intValue();
    if (mssfix != 0 && mssfix != BY_DEVICE)
        intInRange(par("mssfix"), 256, 65535);
    shared.pollInterval = doubleInRange(par("pollInterval"), 0, 3600);
    shared.module = this;
    shared.work = Work::ofProcess(*this);
    shared.work.require(protocol::allOperations(settings.tls), par("suite"));
    shared.operations = settings.crypto.operations();
    for (const std::string& operation : shared.operations)
        shared.work.require({operation}, par(operation == settings.crypto.mac->name ? "mac" : "cipher"));
}

Service OpenVpn::service() const
{
    const Service below = serviceBelow();
    Service service;
    service.reliable = service.ordered = false;
    service.maxMessageBytes = service.maxWriteBytes = protocol::openvpn::payloadThatFits(
        shared.settings.crypto, static_cast<int>(std::min<int64_t>(below.maxWriteBytes, 65535)));
    service.writeLimitCause = "the most that an OpenVPN packet holds over this carrier";
    if (mssfix != 0)
        service.mssLimit = [this, overStream = below.maxMessageBytes == 0](int deviceMtu) {
            const auto chosen = mssfix != BY_DEVICE ? std::optional(static_cast<int>(mssfix)) : std::nullopt;
            return protocol::openvpn::fixedMss(shared.settings.crypto, overStream, deviceMtu, chosen,
                                               shared.settings.ipVersion);
        };
    service.wantsBarePackets = true;
    return service;
}

} // namespace tunnelsim
