#pragma once

#include <set>
#include <string>

namespace regressbot::formats {

// Tells the reader of a Jenkins test report which stages were variants in earlier builds, by a JSON object after it.
// One report alone cannot show that a stage is a variant when the other stages left no results.
void add_known_stages(std::string& report, const std::set<std::string>& stages);

}  // namespace regressbot::formats
