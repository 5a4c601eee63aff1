#pragma once

#include <cstdint>

namespace tunnelsim::protocol {

/// What Linux on x86-64 keeps about each packet, besides the packet's bytes.
constexpr int64_t PACKET_DESCRIPTOR_BYTES = 256;

/// The allocator's blocks are powers of two.
inline int64_t memoryBlockFor(int64_t bytes)
{
    int64_t block = 1024;
    while (block < bytes)
        block *= 2;
    return block;
}

/// What counts against a buffer for one IP packet: a descriptor, and a block that holds the packet, room for the link's
/// header, and a trailer.
inline int64_t packetMemory(int64_t packetBytes)
{
    constexpr int64_t HEADROOM_AND_TRAILER = 31 + 320;
    constexpr int64_t SMALLEST_BLOCK = 576;
    const int64_t needed = packetBytes + HEADROOM_AND_TRAILER;
    return PACKET_DESCRIPTOR_BYTES + (needed <= SMALLEST_BLOCK ? SMALLEST_BLOCK : memoryBlockFor(needed));
}

/// The same for an IP packet that is cut into fragments for this MTU.
inline int64_t packetMemory(int64_t packetBytes, int mtu)
{
    constexpr int IP_HEADER = 20;
    const int step = (mtu - IP_HEADER) / 8 * 8;
    int64_t memory = 0;
    for (; packetBytes > mtu; packetBytes -= step)
        memory += packetMemory(IP_HEADER + step);
    return memory + packetMemory(packetBytes);
}

/// What a datagram with so much data takes in a receive buffer, if it has come over Ethernet.
inline int64_t receivedMemory(int64_t dataBytes)
{
    constexpr int IP_AND_UDP = 28;
    constexpr int ETHERNET_MTU = 1500;
    return packetMemory(IP_AND_UDP + dataBytes, ETHERNET_MTU);
}

} // namespace tunnelsim::protocol
