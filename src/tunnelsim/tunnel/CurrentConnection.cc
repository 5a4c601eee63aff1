#include "tunnelsim/tunnel/CurrentConnection.h"

namespace tunnelsim {

void CurrentConnection::connect(ITransport& transport)
{
    current = &attachments.emplace_back(*this);
    current->connection = &transport.connect(*current);
}

IConnection::IListener *CurrentConnection::accept(IConnection& offered)
{
    current = &attachments.emplace_back(*this);
    current->connection = &offered;
    return current;
}

void CurrentConnection::Attachment::onClosed(const std::string& failure)
{
    if (owner.current == this) {
        owner.current = nullptr;
        owner.listener.onClosed(failure);
    }
    owner.attachments.remove_if([ended = this](const Attachment& other) { return &other == ended; });
}

} // namespace tunnelsim
