#include "tunnelsim/protocol/PacketCrypto.h"

#include "tunnelsim/protocol/ByName.h"

#include <stdexcept>

namespace tunnelsim::protocol {

namespace {
constexpr PacketCipher PACKET_CIPHERS[] = {
    {"aes-128-gcm", 1, 8, 16}, {"aes-256-gcm", 1, 8, 16},  {"chacha20-poly1305", 1, 8, 16}, {"aes-128-ctr", 1, 8, 0},
    {"aes-256-ctr", 1, 8, 0},  {"aes-128-cbc", 16, 16, 0}, {"aes-192-cbc", 16, 16, 0},      {"aes-256-cbc", 16, 16, 0},
    {"des-ede3-cbc", 8, 8, 0}, {"none", 1, 0, 0},
};

constexpr PacketMac PACKET_MACS[] = {
    {"hmac-md5", 16, 12},    {"hmac-sha1", 20, 12},   {"hmac-sha256", 32, 16},
    {"hmac-sha384", 48, 24}, {"hmac-sha512", 64, 32}, {"none", 0, 0},
};
} // namespace

const PacketCipher& findPacketCipher(const std::string& name)
{
    return byName(PACKET_CIPHERS, name);
}

const PacketMac& findPacketMac(const std::string& name)
{
    return byName(PACKET_MACS, name);
}

std::vector<std::string> PacketCrypto::operations() const
{
    std::vector<std::string> names;
    for (const std::string name : {cipher->name, isAead() ? "none" : mac->name})
        if (name != "none")
            names.push_back(name);
    return names;
}

std::string PacketCrypto::description() const
{
    return cipher->name + (isAead() ? "" : std::string(" with ") + mac->name);
}

} // namespace tunnelsim::protocol
