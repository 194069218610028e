#include "fetchers/formats/readers/page/join.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>

namespace regressbot::formats {
namespace {

bool is_partial_page(const Target& target) {
  return target.shown && target.shown->first > 0 &&
         (target.shown->first > 1 || target.shown->last < target.shown->total);
}

void append_page(Target& target, Target& page) {
  std::ranges::move(page.cases, std::back_inserter(target.cases));
  target.rows_digest += page.rows_digest;
  target.shown->last = page.shown->last;
  if (page.stated_status) {
    target.stated_status = worst_of(target.stated_status.value_or(*page.stated_status), *page.stated_status);
  }
  const auto [first, last, total] = *target.shown;
  target.complete = first == 1 && last == total && target.cases.size() >= total;
}

}  // namespace

void join_pages(Report& report) {
  std::vector<Target>& targets = report.targets;
  std::vector<size_t> pages;
  for (size_t i = 0; i < targets.size(); ++i) {
    if (is_partial_page(targets[i])) {
      pages.push_back(i);
    }
  }
  std::ranges::stable_sort(pages, {}, [&](size_t i) { return targets[i].shown->first; });

  // The targets that await another page, by name, variant, total, and the row that the page must start with.
  using Sequel = std::tuple<std::string, std::string, size_t, size_t>;
  std::multimap<Sequel, size_t> awaited;
  std::vector<bool> was_appended(targets.size());
  for (const size_t i : pages) {
    Target& page = targets[i];
    size_t start = i;
    if (const auto earlier = awaited.extract({page.name, page.variant, page.shown->total, page.shown->first})) {
      start = earlier.mapped();
      append_page(targets[start], page);
      was_appended[i] = true;
    }
    awaited.emplace(Sequel{page.name, page.variant, page.shown->total, page.shown->last + 1}, start);
  }
  std::erase_if(targets, [&](const Target& target) { return was_appended[&target - targets.data()]; });
}

}  // namespace regressbot::formats
