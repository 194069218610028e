#pragma once

#include <string>

#include "fetchers/formats/file_head.h"

namespace regressbot::formats {

// For well-known output that we do not read, what it is and how to get a report that we do: "RSpec's JSON; run ...".
// Otherwise "".
std::string describe_other_output(const FileHead& file_head);

}  // namespace regressbot::formats
