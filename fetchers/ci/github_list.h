#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

#include "core/json.h"
#include "fetchers/web/client.h"
#include "forge/github/paging.h"

namespace regressbot::fetchers {

// Visits the items on all pages of a list in the Actions API, where each page holds them under `key`.
inline void for_each_in_github_list(const WebClient& web, const std::string& list_url, std::string_view key,
                                    const std::stop_token& stop, const std::function<void(const Json&)>& visit) {
  const auto get_page = [&](const std::string& url, Json& items) {
    const HttpReply reply = web.get(url, stop).reply;
    items = json_list(parse_reply(reply.body, url), key);
    return next_page_link(reply);
  };
  forge::for_each_github_item(list_url, get_page, visit);
}

}  // namespace regressbot::fetchers
