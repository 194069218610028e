#pragma once

#include <string>
#include <string_view>

namespace regressbot::formats {

// The encoding that the XML declaration, or an HTML page's <meta>, names in these first bytes of a file; "" if none.
std::string declared_encoding(std::string_view head);

}  // namespace regressbot::formats
