#include "tunnelsim/cpu/ProcessTransport.h"

#include "tunnelsim/cpu/SocketConnection.h"

namespace tunnelsim {

ProcessTransport::ProcessTransport(Thread& thread, ITransport& below, bool readsAhead)
    : thread(thread), below(below), carrier(dynamic_cast<ISockets *>(&below)), readsAhead(readsAhead)
{
}

IConnection& ProcessTransport::connect(IConnection::IListener& listener)
{
    ProcessConnection& connection = add();
    connection.above = &listener;
    connection.below = &below.connect(connection);
    return connection;
}

IConnection& ProcessTransport::connectTo(const Destination& destination, IConnection::IListener& listener)
{
    ProcessConnection& connection = add();
    connection.above = &listener;
    connection.below = &carrier->connectTo(destination, connection);
    return connection;
}

ITransport::Acceptor ProcessTransport::wrap(Acceptor acceptor)
{
    return [this, acceptor = std::move(acceptor)](IConnection& offered) -> IConnection::IListener * {
        ProcessConnection& connection = add();
        connection.below = &offered;
        connection.above = acceptor(connection);
        if (connection.above != nullptr)
            return &connection;
        connections.erase(&connection);
        return nullptr;
    };
}

ProcessConnection& ProcessTransport::add()
{
    const auto remove = [this](ProcessConnection& ended) { connections.erase(&ended); };
    std::unique_ptr<ProcessConnection> connection =
        carrier != nullptr && !below.service().isInProcess
            ? std::make_unique<SocketConnection>(thread, remove, readsAhead ? below.service().readBytes : 0)
            : std::make_unique<ProcessConnection>(thread, remove);
    ProcessConnection& added = *connection;
    connections.emplace(&added, std::move(connection));
    return added;
}

} // namespace tunnelsim
