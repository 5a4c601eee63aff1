#pragma once

#include "tunnelsim/protocol/IpVersion.h"
#include "tunnelsim/protocol/Time.h"

#include <cstdint>
#include <list>
#include <map>
#include <tuple>

namespace tunnelsim::protocol {

/// The packets that a host is reassembling, each in a `Buffer`, within Linux's limits.
template <typename Buffer> class FragmentTable {
  public:
    struct Key {
        uint32_t source;
        uint32_t destination;
        int protocol;
        int identification;

        bool operator<(const Key& other) const
        {
            return std::tie(source, destination, protocol, identification) <
                   std::tie(other.source, other.destination, other.protocol, other.identification);
        }
    };

    FragmentTable(Duration timeout, int64_t memoryLimit, IpVersion version = IpVersion::V4)
        : timeout(timeout), memoryLimit(memoryLimit), version(version)
    {
    }

    /// The buffer for a fragment that takes so much memory. Null if unfinished packets hold all that there is.
    Buffer *admit(Time now, const Key& key, int64_t memory)
    {
        while (!byAge.empty() && byAge.front().expiresAt <= now)
            erase(Key(byAge.front().key));
        if (heldMemory > memoryLimit)
            return nullptr;
        // After so many others from its source, IPv4's short number has probably been used again (RFC 4963).
        constexpr int64_t LONGEST_DISTANCE = 64;
        const int64_t position = ++fragmentsFrom[key.source];
        if (const auto found = byKey.find(key); version == IpVersion::V4 && found != byKey.end() &&
                                                position - found->second->lastPosition > LONGEST_DISTANCE)
            erase(key);
        const auto [place, isNew] = byKey.try_emplace(key);
        if (isNew)
            place->second = byAge.emplace(byAge.end(), key, later(now, timeout));
        Entry& entry = *place->second;
        entry.lastPosition = position;
        constexpr int64_t ENTRY_MEMORY = 200;
        memory += isNew ? ENTRY_MEMORY : 0;
        entry.memory += memory;
        heldMemory += memory;
        return &entry.buffer;
    }

    /// The packet is whole, or given up.
    void erase(const Key& key)
    {
        const auto entry = byKey.extract(key).mapped();
        heldMemory -= entry->memory;
        byAge.erase(entry);
    }

  private:
    struct Entry {
        Entry(const Key& key, Time expiresAt) : key(key), expiresAt(expiresAt) {}

        Key key;
        Time expiresAt;
        int64_t lastPosition = 0;
        int64_t memory = 0;
        Buffer buffer{};
    };

    Duration timeout;
    int64_t memoryLimit;
    IpVersion version;
    int64_t heldMemory = 0;
    std::list<Entry> byAge;
    std::map<Key, typename std::list<Entry>::iterator> byKey;
    std::map<uint32_t, int64_t> fragmentsFrom;
};

} // namespace tunnelsim::protocol
