#include "tunnelsim/common/EcnField.h"

#include <inet/queueing/filter/RedDropper.h>

namespace tunnelsim {

class MarkingRedDropper : public queueing::RedDropper {
  public:
    bool matchesPacket(const Packet *packet) const override
    {
        return RedDropper::matchesPacket(packet) || isToBeMarked(*packet);
    }

  protected:
    void processPacket(Packet *packet) override
    {
        if (isToBeMarked(*packet))
            markCongestion(*packet);
    }

  private:
    bool isToBeMarked(const Packet& packet) const
    {
        return useEcn && (lastResult == RANDOMLY_ABOVE_LIMIT || lastResult == ABOVE_MAX_LIMIT) && isMarkable(packet);
    }
};

Define_Module(MarkingRedDropper);

} // namespace tunnelsim
