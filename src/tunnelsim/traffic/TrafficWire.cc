#include "tunnelsim/inspection/WireView.h"
#include "tunnelsim/traffic/BulkData_m.h"
#include "tunnelsim/traffic/Exchange_m.h"
#include "tunnelsim/traffic/NumberedMessage_m.h"
#include "tunnelsim/traffic/VoicePacket_m.h"

namespace tunnelsim {

namespace {
// What applications write is filler. It is registered so that INET's own recorders can write it.
const RegisterWireView<WireViewOf<BulkData>> BULK_VIEW;
const RegisterWireView<WireViewOf<Exchange>> EXCHANGE_VIEW;
const RegisterWireView<WireViewOf<NumberedMessage>> MESSAGE_VIEW;
const RegisterWireView<WireViewOf<VoicePacket>> VOICE_VIEW;
} // namespace

} // namespace tunnelsim
