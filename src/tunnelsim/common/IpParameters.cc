#include "tunnelsim/common/IpParameters.h"

#include <regex>

namespace tunnelsim {

Prefix parsePrefix(const cPar& parameter, const std::string& text)
{
    static const std::regex pattern(R"(([0-9.]+)/([12]?[0-9]|3[0-2]))");
    std::smatch match;
    if (!std::regex_match(text, match, pattern) || !Ipv4Address::isWellFormed(match.str(1).c_str()))
        refuse(parameter, "\"" + text + "\" must be an IPv4 address and a prefix length, such as 10.1.1.2/24");
    return {Ipv4Address(match.str(1).c_str()), Ipv4Address::makeNetmask(std::stoi(match.str(2)))};
}

} // namespace tunnelsim
