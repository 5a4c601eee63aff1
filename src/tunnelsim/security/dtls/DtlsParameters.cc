#include "tunnelsim/security/dtls/DtlsParameters.h"

#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/IpParameters.h"
#include "tunnelsim/security/dtls/rules/DtlsEndpoint.h"

namespace tunnelsim {

namespace dtls = protocol::dtls;

namespace {

protocol::Duration interval(const cPar& parameter)
{
    const simtime_t time = positiveTimeParameter(parameter);
    return time == SIMTIME_MAX ? protocol::Duration::max() : toDuration(doubleInRange(parameter, 1e-3));
}

dtls::HeartbeatSettings readHeartbeat(const cComponent& module)
{
    using Mode = dtls::HeartbeatMode;
    dtls::HeartbeatSettings settings;
    settings.mode = choose<Mode>(module.par("heartbeat"),
                                 {{"allowed", Mode::Allowed}, {"forbidden", Mode::Forbidden}, {"off", Mode::Off}});
    settings.interval = interval(module.par("heartbeatInterval"));
    settings.discoversPathMtu = module.par("pathMtuDiscovery");
    settings.discoveryInterval = interval(module.par("discoveryInterval"));
    settings.probeAttempts = static_cast<int>(intInRange(module.par("probeAttempts"), 1, 100));
    settings.overstatedBytes = static_cast<int>(intInRange(module.par("heartbeatOverstatement"), 0, 65000));
    if (settings.mode == Mode::Off && (settings.discoversPathMtu || settings.interval != protocol::Duration::max()))
        refuse(module.par("heartbeat"), "must not be \"off\" with pathMtuDiscovery or a heartbeatInterval");
    if (settings.mode != Mode::Allowed && module.par("mobility").boolValue())
        refuse(module.par("heartbeat"), "must be \"allowed\" with mobility: the peer verifies a move by a heartbeat");
    return settings;
}

void readVersion(const cComponent& module, bool overSctp, protocol::TlsSettings& tls)
{
    tls.dialect = protocol::Dialect::Lean;
    tls.rawPublicKeys = module.par("rawPublicKeys");
    if (!tls.suite->isTls13()) {
        if (tls.rawPublicKeys)
            refuse(module.par("rawPublicKeys"), "must be false with a suite of TLS 1.2");
        if (module.par("sequenceNumberSize").intValue() != 2)
            refuse(module.par("sequenceNumberSize"), "must be 2B with a suite of TLS 1.2, which has no short header");
        return;
    }
    if (overSctp)
        refuse(module.par("suite"), "must be a suite of TLS 1.2 over SCTP: RFC 6083 has no version 1.3");
    if (module.par("mobility"))
        refuse(module.par("mobility"), "must be false with a suite of TLS 1.3. Set connectionIds instead");
    if (tls.rawPublicKeys && (!tls.credential.issuers.empty() || module.par("certificateSize").intValue() != -1))
        refuse(module.par("rawPublicKeys"), "must be false with a certificateChain or a certificateSize");
    if (tls.rawPublicKeys)
        tls.credential = protocol::asRawKey(tls.credential);
}

// The other carrier's features would be ignored, and the results would pass for theirs.
void refuseForeignParameters(const cComponent& module, bool overSctp)
{
    const auto require = [&](const char *name, bool isUnused, const char *value) {
        if (!isUnused)
            refuse(module.par(name),
                   opp_stringf(overSctp ? "must be %s over SCTP, which has its own paths and heartbeats"
                                        : "must be %s over UDP: it needs an SctpCarrier",
                               value));
    };
    const auto isNever = [&](const char *name) { return std::isinf(module.par(name).doubleValue()); };
    if (overSctp) {
        for (const char *name : {"mobility", "connectionIds", "pathMtuDiscovery", "reconnect"})
            require(name, !module.par(name).boolValue(), "false");
        require("heartbeatInterval", isNever("heartbeatInterval"), "inf");
        require("mtu", module.par("mtu").intValue() == -1, "-1B");
    }
    else {
        for (const char *name : {"drain", "sackImmediately", "recordMac"})
            require(name, module.par(name), "true");
        require("abbreviateRenegotiation", !module.par("abbreviateRenegotiation").boolValue(), "false");
        require("renegotiationPeriod", isNever("renegotiationPeriod"), "inf");
    }
}
} // namespace

DtlsParameters::DtlsParameters(const cComponent& module, bool overSctp, protocol::IpVersion ipVersion)
    : tls(readTlsParameters(module)), mtu(MAX_MTU),
      renegotiationInterval(positiveTimeParameter(module.par("renegotiationInterval"))),
      renegotiationPeriod(timeParameter(module.par("renegotiationPeriod"))),
      sacksImmediately(module.par("sackImmediately")), receiveBuffer(intInRange(module.par("receiveBuffer"), 1)),
      reconnects(module.par("reconnect")), cookies(module.par("cookies")),
      maxSessions(intInRange(module.par("maxSessions"), 1))
{
    readVersion(module, overSctp, tls.settings);
    refuseForeignParameters(module, overSctp);
    doubleInRange(module.par("renegotiationPeriod"), 1e-3);
    if (overSctp)
        endpoint.reliable = {module.par("drain"), module.par("abbreviateRenegotiation")};
    if (module.par("abbreviateRenegotiation").boolValue() && !tls.settings.sessionTickets)
        refuse(module.par("abbreviateRenegotiation"), "must be false while sessionTickets is false");
    if (renegotiationPeriod != SIMTIME_MAX && renegotiationInterval != SIMTIME_MAX)
        refuse(module.par("renegotiationPeriod"), "must be inf while there is a renegotiationInterval");
    if (!module.par("recordMac").boolValue())
        tls.settings.suite = &parseParameter(
            module.par("suite"), [&](const std::string&) -> const auto& {
                return protocol::withoutMac(*tls.settings.suite);
            });
    endpoint.tls = tls.settings;
    endpoint.ipVersion = ipVersion;
    const double initialTimeout = doubleInRange(module.par("initialTimeout"), 1e-3, 3600);
    endpoint.timer = {toDuration(initialTimeout),
                      toDuration(doubleInRange(module.par("maxTimeout"), initialTimeout, 3600)),
                      static_cast<int>(intInRange(module.par("maxRetransmissions"), 0))};
    endpoint.heartbeat = readHeartbeat(module);
    endpoint.mobility = module.par("mobility");
    endpoint.sequenceNumberBytes = static_cast<int>(intInRange(module.par("sequenceNumberSize"), 1, 2));
    endpoint.checksPaths = module.par("returnRoutabilityCheck");
    if (module.par("connectionIds")) {
        if (endpoint.mobility)
            refuse(module.par("mobility"), "must be false with connectionIds: they are two ways to the same end");
        endpoint.connectionIdBytes = static_cast<int>(intInRange(module.par("connectionIdSize"), 1, 20));
        connectionIds = int64_t{1} << 8 * std::min(endpoint.connectionIdBytes, 4);
        maxSessions = std::min(maxSessions, connectionIds);
    }
    if (module.par("actsAsSocat").boolValue() && !overSctp && !tls.settings.suite->isTls13()) {
        // socat gives OpenSSL no way to ask for the MTU, and exits on any error of its connected socket.
        constexpr int OPENSSL_LEAST_DATAGRAM = 256;
        endpoint.flightMtu = endpoint.headerBytes() + OPENSSL_LEAST_DATAGRAM;
        endsOnTooBig = !endpoint.heartbeat.discoversPathMtu && !endpoint.mobility;
    }
    endpoint.replayWindow = static_cast<int>(intInRange(module.par("replayWindow"), 32, 1024));
    endpoint.acceptedEpochs = static_cast<int>(intInRange(module.par("acceptedEpochs"), 1, 2));

    if (const int64_t wanted = module.par("mtu").intValue(); wanted != -1 && wanted < leastMtu(endpoint))
        refuse(module.par("mtu"), "must be at least " + std::to_string(leastMtu(endpoint)) +
                                      "B, the smallest record that cannot be cut with its IP and UDP headers");
    else if (wanted != -1)
        mtu = static_cast<int>(intInRange(module.par("mtu"), 1, MAX_MTU));
}

} // namespace tunnelsim
