#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

namespace tunnelsim::protocol {

inline std::string toUpper(std::string_view text)
{
    std::string result(text);
    std::transform(result.begin(), result.end(), result.begin(),
                   [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
    return result;
}

inline bool startsWith(std::string_view text, std::string_view prefix)
{
    return text.substr(0, prefix.size()) == prefix;
}

} // namespace tunnelsim::protocol
