#include "tunnelsim/security/ssh/rules/SshBytes.h"

namespace tunnelsim::protocol::wire {

namespace {
constexpr int LENGTH = 4;
enum Number { KEXINIT = 20, NEWKEYS, KEXDH_INIT = 30, KEXDH_REPLY };

Bytes versionLine(int64_t bytes)
{
    Writer line;
    line.add(text("SSH-2.0-tunnelsim "));
    return line.fill(bytes - line.size() - 2, '-').add(text("\r\n"));
}

bool isRsa(const ssh::Key& key)
{
    return key.name[0] == 'r';
}

std::string signatureName(const ssh::Key& key)
{
    if (isRsa(key))
        return "rsa-sha2-512";
    if (const std::string name = key.name; name[0] == 'm')
        return "ssh-mldsa" + name.substr(name.rfind('-') + 1);
    return std::string_view(key.name) == "ed25519" ? "ssh-ed25519" : "ecdsa-sha2-nistp256";
}

/// The fields, and then a string of filler that makes up the length.
Bytes endingInString(Writer fields, int64_t bytes)
{
    return fields.counted(LENGTH, filler(bytes - fields.size() - LENGTH));
}

Bytes hostKey(const ssh::Key& key)
{
    Writer fields;
    fields.counted(LENGTH, text(isRsa(key) ? "ssh-rsa" : signatureName(key)));
    if (isRsa(key))
        fields.counted(LENGTH, {1, 0, 1});
    else if (signatureName(key) == "ecdsa-sha2-nistp256")
        fields.counted(LENGTH, text("nistp256"));
    return endingInString(fields, key.publicKeyBytes);
}

/// Names that no peer knows, each behind a comma, in place of the rest of OpenSSH's lists.
Bytes otherNames(int64_t bytes)
{
    constexpr int64_t USUAL_BYTES = 32;
    Writer names;
    while (names.size() < bytes) {
        const int64_t left = bytes - names.size();
        names.add(text(",")).fill((left < 2 * USUAL_BYTES ? left : USUAL_BYTES) - 1, 'x');
    }
    return names;
}

Bytes kexInit(const ssh::TransportSettings& settings, int64_t bytes)
{
    constexpr int COOKIE_BYTES = 16;
    const std::string_view cipher = settings.format.cipher->name;
    const std::string_view mac = settings.format.mac->name;
    const std::string signature = signatureName(*settings.hostKey);
    Writer rest;
    for (const std::string_view list :
         std::initializer_list<std::string_view>{signature, cipher, cipher, mac, mac, "none", "none", "", ""})
        rest.counted(LENGTH, text(list));
    rest.number(1, 0).number(4, 0);
    Writer exchanges;
    exchanges.add(text(settings.keyExchange->name));
    exchanges.add(otherNames(bytes - 1 - COOKIE_BYTES - LENGTH - exchanges.size() - rest.size()));
    return Writer().number(1, KEXINIT).fill(COOKIE_BYTES).counted(LENGTH, exchanges).add(rest);
}

Bytes payload(const ssh::Message& message, const ssh::TransportSettings& settings)
{
    const ssh::Key& key = *settings.hostKey;
    switch (message.type) {
    case ssh::Type::KexInit: return kexInit(settings, message.payloadBytes);
    case ssh::Type::NewKeys: return {NEWKEYS};
    case ssh::Type::KexDhInit:
        return Writer().number(1, KEXDH_INIT).counted(LENGTH, filler(settings.keyExchange->clientShareBytes));
    case ssh::Type::KexDhReply:
        return Writer()
            .number(1, KEXDH_REPLY)
            .counted(LENGTH, hostKey(key))
            .counted(LENGTH, filler(settings.keyExchange->serverShareBytes))
            .counted(LENGTH, endingInString(Writer().counted(LENGTH, text(signatureName(key))), key.signatureBytes));
    default: return filler(message.payloadBytes);
    }
}
} // namespace

Bytes bytesOf(const ssh::Packet& packet, const ssh::TransportSettings& settings)
{
    if (packet.message.type == ssh::Type::Version)
        return versionLine(packet.wireBytes);
    if (!packet.isProtected) {
        const Bytes content = payload(packet.message, settings);
        const int64_t padding = packet.wireBytes - LENGTH - 1 - packet.message.payloadBytes;
        return Writer().counted(LENGTH, Writer().number(1, padding).add(content).fill(padding, 0));
    }
    const ssh::Cipher& cipher = *settings.format.cipher;
    const bool isAead = cipher.tagBytes > 0;
    // ChaCha20 has a key of its own for the length.
    const bool showsLength = isAead ? cipher.blockBytes == 16 : settings.format.mac->encryptThenMac;
    const int checkBytes = isAead ? cipher.tagBytes : settings.format.mac->bytes;
    // Wireshark 4.0 decrypts a hidden length with a key of zeros, which leaves a small number small at packet 1015.
    if (!showsLength && ssh::layerOf(packet.message.type) == ssh::Layer::Connection)
        return filler(packet.wireBytes);
    // It reads a packet that SCTP bundles behind NEWKEYS as cleartext, so that one begins with lengths that fit.
    constexpr int LEAST_PADDING = 4;
    const int64_t length = packet.wireBytes - LENGTH - (showsLength ? checkBytes : 0);
    return part(Writer().number(LENGTH, length).number(1, LEAST_PADDING), 0, packet.wireBytes);
}

} // namespace tunnelsim::protocol::wire
