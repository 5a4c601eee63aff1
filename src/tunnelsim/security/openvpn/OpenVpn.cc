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

    void readKeepAlive();
    void readRenegotiation();
    void readFrames();

    OpenVpnConnection::Shared shared;
    intval_t mssfix = BY_DEVICE;
};

Define_Module(OpenVpn);

namespace {
constexpr double LONGEST_TIME_S = 1e6;

/// OpenVPN's timers count whole seconds, and 0 switches one off.
protocol::Duration timeOrOff(const cPar& parameter)
{
    const double seconds = parameter.doubleValue();
    if (seconds != 0 && !(seconds >= 1 && seconds <= LONGEST_TIME_S))
        refuse(parameter, "must be 0s, which is off, or between 1s and 1000000s");
    return toDuration(seconds);
}
} // namespace

void OpenVpn::initialize(int stage)
{
    SecurityLayer::initialize(stage);
    if (stage == INITSTAGE_NETWORK_LAYER) {
        const Service below = serviceBelow();
        shared.settings.overStream = below.maxMessageBytes == 0;
        if (shared.settings.format.fragmentLimit > 0 && below.reliable)
            refuse(par("fragment"), "must be 0B: OpenVPN cuts packets only over UDP");
    }
    if (stage != INITSTAGE_LOCAL)
        return;
    const TlsParameters tls = readTlsParameters(*this);
    if (tls.keepsTickets)
        refuse(par("resumption"), "must be \"off\": OpenVPN resumes no session");
    protocol::openvpn::Settings& settings = shared.settings;
    settings.tls = tls.settings;
    settings.ipVersion = ipVersionOf(*moduleBelow(this));
    settings.format.crypto = {&parseParameter(par("cipher"), protocol::findPacketCipher),
                              &parseParameter(par("mac"), protocol::findPacketMac)};
    if (opp_stringendswith(settings.format.crypto.cipher->name, "-ctr"))
        refuse(par("cipher"), "must not be in counter mode, which OpenVPN lacks");
    settings.initialTimeout = toDuration(doubleInRange(par("initialTimeout"), 1e-3, 3600));
    settings.handshakeWindow = toDuration(doubleInRange(par("handshakeWindow"), 1e-3, 86400));
    settings.tlsCrypt = par("tlsCrypt");
    readKeepAlive();
    readRenegotiation();
    readFrames();
    mssfix = par("mssfix").intValue();
    if (mssfix != 0 && mssfix != BY_DEVICE)
        intInRange(par("mssfix"), 256, 65535);
    shared.pollInterval = doubleInRange(par("pollInterval"), 0, 3600);
    shared.module = this;
    shared.work = Work::ofProcess(*this);
    shared.work.require(protocol::allOperations(settings.tls), par("suite"));
    shared.operations = settings.format.crypto.operations();
    for (const std::string& operation : shared.operations)
        shared.work.require({operation}, par(operation == settings.format.crypto.mac->name ? "mac" : "cipher"));
}

void OpenVpn::readKeepAlive()
{
    shared.settings.ping = timeOrOff(par("ping"));
    shared.settings.pingRestart = timeOrOff(par("pingRestart"));
}

void OpenVpn::readRenegotiation()
{
    protocol::openvpn::Settings& settings = shared.settings;
    settings.renegotiateAfter = timeOrOff(par("renegotiateAfter"));
    settings.renegotiateBytes = intInRange(par("renegotiateBytes"), 0, std::numeric_limits<int64_t>::max());
    settings.renegotiatePackets = intInRange(par("renegotiatePackets"), 0, std::numeric_limits<int64_t>::max());
    settings.transitionWindow = toDuration(doubleInRange(par("transitionWindow"), 0, LONGEST_TIME_S));
}

void OpenVpn::readFrames()
{
    protocol::openvpn::DataFormat& format = shared.settings.format;
    if (par("fragment").intValue() != 0)
        format.fragmentLimit = static_cast<int>(intInRange(par("fragment"), 256, 65535));
    format.isTap = choose<bool>(par("device"), {{"tun", false}, {"tap", true}});
    if (!format.isTap)
        return;
    if (!par("isTunnel").boolValue())
        refuse(par("device"), "must be \"tun\" outside a tunnel, because a TAP device carries IP packets");
    shared.innerIpVersion = ipVersionOf(*moduleBelow(this, "upper"));
}

Service OpenVpn::service() const
{
    const Service below = serviceBelow();
    Service service;
    service.reliable = service.ordered = false;
    service.maxMessageBytes = service.maxWriteBytes =
        shared.settings.format.longest(static_cast<int>(std::min<int64_t>(below.maxWriteBytes, 65535)));
    service.writeLimitCause = "the most that an OpenVPN packet holds over this carrier";
    if (mssfix != 0)
        service.mssLimit = [this, overStream = below.maxMessageBytes == 0](int deviceMtu) {
            const auto chosen = mssfix != BY_DEVICE ? std::optional(static_cast<int>(mssfix)) : std::nullopt;
            return shared.settings.format.fixedMss(overStream, deviceMtu, chosen, shared.settings.ipVersion);
        };
    service.wantsBarePackets = true;
    return service;
}

} // namespace tunnelsim
