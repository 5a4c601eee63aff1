#include "tunnelsim/cpu/ProcessConnection.h"

namespace tunnelsim {

ProcessConnection::ProcessConnection(Thread& thread, std::function<void(ProcessConnection&)> onEnd)
    : thread(thread), onEnd(std::move(onEnd))
{
}

// From above

bool ProcessConnection::isWritable() const
{
    return mayWrite(below != nullptr && below->isWritable());
}

bool ProcessConnection::hasRoomFor(const Delivery& delivery) const
{
    return mayWrite(below != nullptr && below->hasRoomFor(delivery));
}

bool ProcessConnection::mayWrite(bool belowHasRoom) const
{
    if (!opened || closing || !belowHasRoom)
        return false;
    if (!thread.isFree())
        awaitTurnToWrite();
    return thread.isFree();
}

void ProcessConnection::awaitTurnToWrite() const
{
    if (!std::exchange(awaitsTurnToWrite, true))
        thread.whenFree(whileAlive([this] {
            awaitsTurnToWrite = false;
            if (isWritable())
                above->onWritable();
        }));
}

void ProcessConnection::send(const ChunkPtr& data, const Delivery& delivery)
{
    if (below != nullptr)
        below->send(data, delivery);
}

void ProcessConnection::setFlows(int flows)
{
    if (below != nullptr)
        below->setFlows(flows);
}

void ProcessConnection::setNoDelay()
{
    if (below != nullptr)
        below->setNoDelay();
}

void ProcessConnection::setAuthenticationKeys(const AuthenticationKeys& keys)
{
    if (below != nullptr)
        below->setAuthenticationKeys(keys);
}

void ProcessConnection::setReceiving(bool enabled)
{
    if (below != nullptr)
        below->setReceiving(enabled);
    if (!std::exchange(receiving, enabled) && enabled)
        resumeTelling();
}

void ProcessConnection::resumeTelling()
{
    if (paid > 0)
        thread.then(whileAlive([this] { tell(); }));
}

void ProcessConnection::close()
{
    if (!opened)
        abort();
    else if (!std::exchange(closing, true) && below != nullptr)
        below->close();
}

void ProcessConnection::abort()
{
    closing = broken = true;
    if (below != nullptr)
        below->abort();
    else if (failure.empty()) {
        failure = "aborted";
        resumeTelling();
    }
}

// From below

void ProcessConnection::onReceived(const ChunkPtr& data, const Delivery& delivery)
{
    arrive({News::Kind::Data, data, delivery});
}

void ProcessConnection::onPacketBytesChanged()
{
    thread.then(whileAlive([this] {
        if (opened && below != nullptr)
            above->onPacketBytesChanged();
    }));
}

void ProcessConnection::onAllAcknowledged()
{
    thread.then(whileAlive([this] {
        if (opened && !broken && isAllAcknowledged())
            above->onAllAcknowledged();
    }));
}

void ProcessConnection::onClosed(const std::string& reason)
{
    below = nullptr;
    failure = reason;
    broken = broken || !reason.empty();
    arrive({News::Kind::Closed});
}

void ProcessConnection::arrive(News news)
{
    tellWhenPaid(std::move(news));
}

void ProcessConnection::tellWhenPaid(News news)
{
    untold.push_back(std::move(news));
    thread.then(whileAlive([this] {
        paid++;
        tell();
    }));
}

void ProcessConnection::tell()
{
    while (paid > 0 && (receiving || broken || untold.front().kind != News::Kind::Data)) {
        const News news = std::move(untold.front());
        untold.pop_front();
        paid--;
        if (news.kind == News::Kind::Closed) {
            above->onClosed(failure);
            std::exchange(onEnd, nullptr)(*this);
            return;
        }
        if (broken)
            continue;
        if (news.kind == News::Kind::Opened) {
            opened = true;
            above->onOpened();
        }
        else if (news.kind == News::Kind::Data)
            above->onReceived(news.data, news.delivery);
        else if (news.kind == News::Kind::PeerClosed)
            above->onPeerClosed();
        else
            above->onReaderBlocked(news.kind == News::Kind::Blocked);
    }
}

} // namespace tunnelsim
