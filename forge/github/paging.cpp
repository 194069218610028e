#include "forge/github/paging.h"

#include <set>

#include <fmt/core.h>

#include "core/json.h"
#include "core/text.h"
#include "core/url.h"

namespace regressbot::forge {
namespace {

constexpr size_t github_page_size = 100;
constexpr int most_github_pages = 200;

}  // namespace

std::string first_github_page(const std::string& list_url) {
  return fmt::format("{}{}per_page={}", list_url, contains(list_url, "?") ? '&' : '?', github_page_size);
}

void for_each_github_item(const std::string& list_url, const GetPage& get_page,
                          const std::function<void(const Json&)>& visit) {
  const std::string first_page = first_github_page(list_url);
  std::set<int64_t> seen;
  std::string url = first_page;
  for (int page = 1; page <= most_github_pages; ++page) {
    Json items;
    const std::optional<std::string> next = get_page(url, items);
    const size_t seen_before = seen.size();
    for (const Json& item : items) {
      if (seen.insert(json_integer(item, "id").value_or(json_integer(item, "number").value_or(0))).second) {
        visit(item);
      }
    }
    if (seen.size() == seen_before || (!next && items.size() < github_page_size)) {
      return;
    }
    // A proxy may drop the Link header, or leave in it the address of the server behind it.
    url = next && same_origin(*next, list_url) ? *next : fmt::format("{}&page={}", first_page, page + 1);
  }
}

}  // namespace regressbot::forge
