#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tunnelsim::protocol::ssh {

struct Cipher {
    const char *name;
    int blockBytes;
    /// Of an AEAD cipher, which needs no MAC.
    int tagBytes;
    int ivBytes;
    /// Its name in a CPU profile, here and below.
    const char *operation;

    /// OpenSSH's limit, after RFC 4344, section 3.2: 2^32 blocks of 16 bytes, or 1 GiB in shorter blocks.
    int64_t bytesPerKey() const { return int64_t{1} << (blockBytes >= 16 ? 36 : 30); }
};

struct Mac {
    const char *name;
    int bytes;
    bool encryptThenMac;
    const char *operation;
};

struct KeyExchange {
    const char *name;
    int clientShareBytes;
    int serverShareBytes;
    const char *operation;
    /// How many such operations it takes the client to make its share, the server to answer, and the client to finish.
    int operationsToOffer = 1;
    int operationsToAnswer = 2;
    int operationsToFinish = 1;
    /// The name in a CPU profile of its key encapsulation, if it has one.
    const char *encapsulation = "";

    std::vector<std::string> toOffer() const { return step(operationsToOffer, "-keygen"); }
    std::vector<std::string> toAnswer() const { return step(operationsToAnswer, "-encaps"); }
    std::vector<std::string> toFinish() const { return step(operationsToFinish, "-decaps"); }

  private:
    std::vector<std::string> step(int agreements, const char *encapsulationStep) const
    {
        std::vector<std::string> names(agreements, operation);
        if (*encapsulation != 0)
            names.push_back(std::string(encapsulation) + encapsulationStep);
        return names;
    }
};

/// A host's or user's key, as RFC 4253, section 6.6 encodes it.
struct Key {
    const char *name;
    int algorithmNameBytes;
    int publicKeyBytes;
    int signatureBytes;
    const char *operation;

    std::string signing() const { return operation + std::string("-sign"); }
    std::string verifying() const { return operation + std::string("-verify"); }
};

/// By OpenSSH's names. They throw std::invalid_argument with the names that exist.
const Cipher& findCipher(const std::string& name);
const Mac& findMac(const std::string& name);
const KeyExchange& findKeyExchange(const std::string& name);
const Key& findKey(const std::string& name);

/// The binary packet of RFC 4253, section 6.
struct PacketFormat {
    const Cipher *cipher = &findCipher("none");
    const Mac *mac = &findMac("none");
    /// With three sequence numbers and an explicit IV, so that packets can be reordered (Seggelmann, figure 8.6).
    bool reorderable = false;

    int64_t wireBytes(int64_t payloadBytes) const;
    /// The longest payload whose packet has at most `bytes`; 0 or less if there is none.
    int64_t maxPayload(int64_t bytes) const;
    /// What each packet passes.
    std::vector<std::string> operations() const;
};

} // namespace tunnelsim::protocol::ssh
