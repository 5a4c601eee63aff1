#include "tunnelsim/traffic/PageLoad.h"

#include "tunnelsim/traffic/Exchanges.h"

namespace tunnelsim {

PageLoad::PageLoad(cSimpleModule& browser, const Settings& settings, Flow& flow,
                   std::function<void(const std::string&)> onEnd)
    : browser(browser), settings(settings), flow(flow), onEnd(std::move(onEnd))
{
    for (const Level& level : settings.levels)
        left += level.objects;
    for (int64_t index = 0; index < settings.levels.front().objects; index++)
        known.push_back({0, index});
    dispatch();
}

bool PageLoad::isOver() const
{
    return std::none_of(fetchers.begin(), fetchers.end(), [](const Fetcher& one) { return one.connection != nullptr; });
}

void PageLoad::Fetcher::onOpened()
{
    isOpen = true;
    page.flow.onOpened();
    page.flow.attach(page.browser, simTime(), {});
    page.browser.emit(cComponent::registerSignal("connectionOpened"), true);
    page.dispatch();
}

void PageLoad::Fetcher::onReceived(const ChunkPtr& data, const Delivery& /*delivery*/)
{
    page.flow.onRead(lengthOf(data));
    forEachExchange(page.browser, data, [this](const Exchange& part) {
        if ((bytesLeft -= part.getChunkLength().get<B>()) == 0)
            page.onLoaded(object);
    });
}

// A page that has lost an object never completes.
void PageLoad::Fetcher::onClosed(const std::string& failure)
{
    connection = nullptr;
    if (!failure.empty())
        page.end(failure);
}

void PageLoad::dispatch()
{
    if (!onEnd)
        return;
    const cContextSwitcher context(&browser);
    size_t opening = 0;
    for (Fetcher& fetcher : fetchers) {
        opening += fetcher.connection != nullptr && !fetcher.isOpen ? 1 : 0;
        if (fetcher.connection == nullptr || !fetcher.isOpen || fetcher.bytesLeft > 0 || known.empty())
            continue;
        fetcher.object = known.front();
        known.pop_front();
        fetcher.bytesLeft = settings.levels[fetcher.object.level].size;
        flow.onWritten(fetcher.bytesLeft);
        fetcher.connection->send(makeExchange(settings.requestSize, requests++, fetcher.bytesLeft, flow.id), {});
    }
    for (; opening < known.size() && fetchers.size() < settings.maxConnections; opening++) {
        Fetcher& fetcher = fetchers.emplace_back(*this);
        fetcher.connection = &transportBelow(&browser).connect(fetcher);
    }
}

void PageLoad::onLoaded(Object object)
{
    const std::vector<Level>& levels = settings.levels;
    browser.emit(cComponent::registerSignal("objectLoaded"), levels[object.level].size);
    if (const size_t next = object.level + 1; next < levels.size())
        for (int64_t index = object.index; index < levels[next].objects; index += levels[object.level].objects)
            known.push_back({next, index});
    if (--left > 0)
        dispatch();
    else
        end("");
}

void PageLoad::end(const std::string& failure)
{
    if (!onEnd)
        return;
    if (failure.empty())
        flow.onComplete();
    std::exchange(onEnd, nullptr)(failure);
    for (const Fetcher& fetcher : fetchers)
        if (fetcher.connection != nullptr)
            failure.empty() ? fetcher.connection->close() : fetcher.connection->abort();
}

} // namespace tunnelsim
