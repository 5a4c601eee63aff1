#include "tunnelsim/net/LossyLink.h"

namespace tunnelsim {

/// Passes a changed setting on to its channel.
class LinkDirection : public cModule {
  protected:
    void handleParameterChange(const char *name) override
    {
        getParentModule()->gate(isName("forward") ? "a$i" : "b$i")->getChannel()->par(name).setDoubleValue(par(name));
    }
};

Define_Module(LinkDirection);

/// The module around two LossyLinks, which shows their state on its icon and on the lines that lead to it.
class DuplexLink : public cModule {
  protected:
    void handleParameterChange(const char *name) override
    {
        for (const char *direction : {"forward", "reverse"})
            getSubmodule(direction)->par(name).setDoubleValue(par(name));
    }

    void refreshDisplay() const override
    {
        bool down = false;
        std::string use;
        for (const char *end : {"a$i", "b$i"}) {
            const auto *direction = check_and_cast<const LossyLink *>(gate(end)->getChannel());
            down = down || direction->isDown();
            use = use.empty() ? direction->use : use;
        }
        const char *color = down ? "red" : use.empty() ? "" : "darkgreen";
        getDisplayString().setTagArg("t", 0, down ? "down" : use.c_str());
        getDisplayString().setTagArg("t", 2, color);
        getDisplayString().setTagArg("i", 1, color);
        for (const cGate *source : {gate("a$i")->getPreviousGate(), gate("b$i")->getPreviousGate(),
                                    const_cast<cGate *>(gate("a$o")), const_cast<cGate *>(gate("b$o"))}) {
            cDisplayString& line = const_cast<cGate *>(source)->getDisplayString();
            line.setTagArg("ls", 0, color);
            line.setTagArg("ls", 1, *color != 0 ? 3 : 1);
            line.setTagArg("ls", 2, down ? "da" : "s");
        }
    }
};

Define_Module(DuplexLink);

} // namespace tunnelsim
