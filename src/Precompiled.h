// The headers that makefrag compiles once for the whole library. A source file still includes what it uses.

#include <inet/common/ModuleAccess.h>
#include <inet/common/ProtocolTag_m.h>
#include <inet/common/SimpleModule.h>
#include <inet/common/packet/Packet.h>
#include <inet/common/packet/chunk/FieldsChunk.h>
#include <inet/networklayer/common/L3AddressTag_m.h>
#include <inet/networklayer/common/NetworkInterface.h>
