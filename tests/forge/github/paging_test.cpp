#include "forge/github/paging.h"

#include <vector>

#include "core/json.h"
#include "tests/support/checks.h"

namespace regressbot::testing {

TEST_CASE("a list is read whole, and from the API alone, whatever a proxy does to its links") {
  std::optional<std::string> link;
  std::string second_page = "https://git.example/issues?per_page=100&page=2";
  SUBCASE("dropped") {}
  SUBCASE("to another server") { link = "https://inner.example/issues?page=2"; }
  SUBCASE("kept") { link = second_page = "https://git.example/issues?after=100"; }

  std::vector<std::string> urls;
  const auto get_page = [&](const std::string& url, Json& items) -> std::optional<std::string> {
    urls.push_back(url);
    const bool is_first = urls.size() == 1;
    // The second page begins with the last item of the first, as when one was added in between.
    for (int id = is_first ? 1 : 100; id <= (is_first ? 100 : 130); ++id) {
      items.push_back({{"id", id}});
    }
    return is_first ? link : std::nullopt;
  };
  int visited = 0;
  forge::for_each_github_item("https://git.example/issues", get_page, [&](const Json& /*item*/) { ++visited; });
  CHECK(visited == 130);
  REQUIRE(urls.size() == 2);
  CHECK(urls[1] == second_page);
}

}  // namespace regressbot::testing
