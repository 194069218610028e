#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/json_fwd.h"

namespace regressbot::forge {

// `list_url` with the largest page that GitHub gives.
std::string first_github_page(const std::string& list_url);

// Fetches one page, puts its list in `items`, and returns its `next_page_link`. Throws if it cannot.
using GetPage = std::function<std::optional<std::string>(const std::string& url, Json& items)>;

// Visits each item of a list once, even if the list shifts between pages. It stops after 20,000 items.
void for_each_github_item(const std::string& list_url, const GetPage& get_page,
                          const std::function<void(const Json&)>& visit);

}  // namespace regressbot::forge
