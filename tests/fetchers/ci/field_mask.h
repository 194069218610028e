#pragma once

#include <string>
#include <string_view>

// Services answer with only the fields that a request names, so their stand-ins do too.
namespace regressbot::testing {

// `mask` is Google's: "next_page_token,actions.id".
std::string masked(const std::string& json, std::string_view mask);

// `tree` is Jenkins's: "builds[number,actions[remoteUrls]]{0,100}". The range is left to the caller.
std::string pruned_to_tree(const std::string& json, std::string_view tree);

}  // namespace regressbot::testing
