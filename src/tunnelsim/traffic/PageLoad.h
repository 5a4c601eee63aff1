#pragma once

#include "tunnelsim/contract/ITransport.h"
#include "tunnelsim/ledger/Flow.h"

#include <deque>

namespace tunnelsim {

/// One visit of a Browser to its page, with connections of its own.
class PageLoad {
  public:
    struct Level {
        int64_t objects;
        int64_t size;
    };

    struct Settings {
        std::vector<Level> levels;
        size_t maxConnections = 0;
        int64_t requestSize = 0;
    };

    /// It begins at once. `onEnd` is called once, with no failure if the page has arrived.
    PageLoad(cSimpleModule& browser, const Settings& settings, Flow& flow,
             std::function<void(const std::string& failure)> onEnd);

    int64_t objectsLeft() const { return left; }
    /// Whether all of its connections have ended too.
    bool isOver() const;
    /// Does nothing if it has ended already.
    void end(const std::string& failure);

  private:
    struct Object {
        size_t level;
        int64_t index;
    };

    struct Fetcher : IConnection::IListener {
        explicit Fetcher(PageLoad& page) : page(page) {}

        void onOpened() override;
        void onReceived(const ChunkPtr& data, const Delivery& delivery) override;
        void onClosed(const std::string& failure) override;

        PageLoad& page;
        IConnection *connection = nullptr;
        bool isOpen = false;
        Object object{};
        int64_t bytesLeft = 0;
    };

    void dispatch();
    void onLoaded(Object object);

    cSimpleModule& browser;
    const Settings& settings;
    Flow& flow;
    /// Empty once it has been called.
    std::function<void(const std::string&)> onEnd;
    std::deque<Object> known;
    std::deque<Fetcher> fetchers;
    int64_t left = 0;
    int64_t requests = 0;
};

} // namespace tunnelsim
