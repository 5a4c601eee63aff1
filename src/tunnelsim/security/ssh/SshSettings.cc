#include "tunnelsim/security/ssh/SshSettings.h"

#include "tunnelsim/common/Parameters.h"

namespace tunnelsim {

SshSettings SshSettings::read(const cModule& module, const Service& below)
{
    namespace ssh = protocol::ssh;
    if (!below.reliable || !below.ordered)
        throw cRuntimeError("SSH needs a carrier that is reliable and ordered: one missing packet ends a session");

    SshSettings settings;
    settings.streams = below.streams;
    ssh::TransportSettings& transport = settings.transport;
    transport.format = {&parseParameter(module.par("cipher"), ssh::findCipher),
                        &parseParameter(module.par("mac"), ssh::findMac), below.streams > 1};
    transport.keyExchange = &parseParameter(module.par("keyExchange"), ssh::findKeyExchange);
    transport.hostKey = &parseParameter(module.par("hostKey"), ssh::findKey);
    transport.userKey = &parseParameter(module.par("userKey"), ssh::findKey);
    const cPar& rekeyBytes = module.par("rekeyBytes");
    transport.rekeyBytes = rekeyBytes.intValue() == -1 ? transport.format.cipher->bytesPerKey()
                                                       : intInRange(rekeyBytes, 1024, int64_t{1} << 50);
    settings.rekeyInterval = positiveTimeParameter(module.par("rekeyInterval"));

    settings.channel.window = intInRange(module.par("window"), 1024);
    if (const cPar& inputBuffer = module.par("inputBuffer"); inputBuffer.intValue() != -1)
        settings.inputBuffer = intInRange(inputBuffer, 1);
    constexpr int64_t OPENSSH_PACKET_LIMIT = 256 << 10;
    const int64_t longest = settings.dataThatFits(std::min(below.maxWriteBytes, OPENSSH_PACKET_LIMIT));
    const cPar& maxPacket = module.par("maxPacketSize");
    if (maxPacket.intValue() == -1) {
        settings.channel.maxPacket = std::min(settings.channel.maxPacket, longest);
        settings.fitsPacketsToMtu = transport.format.reorderable;
    }
    else if ((settings.channel.maxPacket = intInRange(maxPacket, 1)) > longest)
        refuse(maxPacket, "must be at most " + std::to_string(longest) + "B, " +
                              (below.maxWriteBytes < OPENSSH_PACKET_LIMIT ? below.writeLimitCause : "as in OpenSSH"));

    settings.keepBoundaries = module.par("keepBoundaries");
    settings.channel.isTunnel = module.par("isTunnel").boolValue() && settings.keepBoundaries;
    settings.setsNoDelay = module.par("setsNoDelay");
    settings.weighted = module.par("weighted");
    if (settings.weighted && !below.weighted)
        refuse(module.par("weighted"), "must be false over this carrier: only SCTP has a weighted congestion control");
    settings.idleTimeout = timeParameter(module.par("idleTimeout"));
    return settings;
}

int64_t SshSettings::dataThatFits(int64_t wireBytes) const
{
    return transport.format.maxPayload(wireBytes) - channel.dataHeaderBytes();
}

} // namespace tunnelsim
