#pragma once

#include "tunnelsim/common/Inet.h"

#include <functional>
#include <memory>

namespace tunnelsim {

/// A self-message that runs a function. Its module passes arriving messages to Timer::run(). It can be set from any
/// module's context, as the calls between the layers of a stack need.
class Timer {
  public:
    Timer(cSimpleModule& module, const char *name, std::function<void()> action)
        : module(module), name(name), action(std::move(action))
    {
    }
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer()
    {
        cancel();
        const cContextSwitcher context(&module);
        event.reset();
    }

    /// Returns false if the message is not a Timer's. The action may delete its timer.
    static bool run(cMessage *message)
    {
        if (typeid(*message) != typeid(Event))
            return false;
        const std::function<void()> action = static_cast<Timer *>(message->getContextPointer())->action;
        action();
        return true;
    }

    bool isSet() const { return event && event->isScheduled(); }

    /// SIMTIME_MAX is never.
    void setAfter(simtime_t delay)
    {
        cancel();
        if (delay == SIMTIME_MAX)
            return;
        const cContextSwitcher context(&module);
        if (!event) {
            event = std::make_unique<Event>(name);
            event->setContextPointer(this);
        }
        module.scheduleAfter(delay, event.get());
    }

    /// Keeps an earlier time.
    void setNoLaterThan(simtime_t time)
    {
        if (!isSet() || event->getArrivalTime() > time)
            setAfter(std::max(time - simTime(), SIMTIME_ZERO));
    }

    void cancel()
    {
        if (!isSet())
            return;
        const cContextSwitcher context(&module);
        module.cancelEvent(event.get());
    }

  private:
    class Event : public cMessage {
        using cMessage::cMessage;
    };

    cSimpleModule& module;
    const char *name;
    std::function<void()> action;
    std::unique_ptr<Event> event;
};

} // namespace tunnelsim
