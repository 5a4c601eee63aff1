#include "tunnelsim/common/HostLifecycle.h"

#include <inet/common/lifecycle/ModuleOperations.h>

namespace tunnelsim {

bool HostLifecycle::handleOperationStage(LifecycleOperation *operation, IDoneCallback *done)
{
    cMethodCallContextSwitcher call(dynamic_cast<cModule *>(this));
    call.methodCallSilent();
    const int stage = operation->getCurrentStage();
    const bool stops = dynamic_cast<ModuleStopOperation *>(operation) != nullptr;
    if (stops && stage == ModuleStopOperation::STAGE_APPLICATION_LAYER)
        return !delaysShutdown(done);
    if (stops
            ? stage == ModuleStopOperation::STAGE_TRANSPORT_LAYER
            : dynamic_cast<ModuleCrashOperation *>(operation) != nullptr && stage == ModuleCrashOperation::STAGE_CRASH)
        onHostDown();
    else if (dynamic_cast<ModuleStartOperation *>(operation) != nullptr &&
             stage == ModuleStartOperation::STAGE_APPLICATION_LAYER)
        onHostUp();
    return true;
}

} // namespace tunnelsim
