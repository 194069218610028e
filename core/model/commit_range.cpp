#include "core/model/commit_range.h"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "core/text.h"
#include "core/url.h"
#include "core/utf8.h"

namespace regressbot {

bool names_same_commit(std::string_view a, std::string_view b) {
  constexpr size_t shortest_abbreviation = 7;
  const size_t length = std::max(std::min(a.size(), b.size()), shortest_abbreviation);
  return !a.empty() && equals_ignoring_case(a.substr(0, length), b.substr(0, length));
}

std::string short_commit(std::string_view commit) {
  const bool is_hash = commit.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
  return is_hash ? std::string(commit.substr(0, 8)) : shorten(commit, 60);
}

std::string format_confidence(double probability) {
  return fmt::format("{}%", std::min(static_cast<int>(100 * probability), 99));
}

const Finding& earliest_finding(const Alert& alert) {
  return *std::ranges::min_element(alert.findings, {}, [](const Finding& finding) {
    const RunRef& run = finding.first_run;
    return std::tuple(!finding.is_open(), run ? run->time : TimePoint::max(), run ? run->key : RunKey::none);
  });
}

std::string CommitRange::url_in(const std::string& repository) const {
  if (repository.empty() || first_bad->commit.empty() || is_same_commit()) {
    return "";
  }
  const std::string good = percent_encode(good_commit());
  const std::string bad = percent_encode(first_bad->commit);
  return good.empty() ? fmt::format("{}/commit/{}", repository, bad)
                      : fmt::format("{}/compare/{}...{}", repository, good, bad);
}

std::optional<CommitRange> commit_range_of(const Alert& alert) {
  const Finding& earliest = earliest_finding(alert);
  if (!earliest.first_run || !traits_of(alert.kind).has_bad_run) {
    return std::nullopt;
  }
  return CommitRange{earliest.last_good_run, earliest.first_run};
}

}  // namespace regressbot
