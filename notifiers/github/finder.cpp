#include "notifiers/github/finder.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "core/text.h"

namespace regressbot::notifiers {
namespace {

constexpr Duration relapse_window = std::chrono::days(10);

// How far back closed issues are looked for where the database does not know them.
constexpr Duration closed_look_back = std::chrono::days(30);

TimePoint newest_time(const Alert& alert, RunRef Finding::* run) {
  TimePoint newest;
  for (const Finding& finding : alert.findings) {
    newest = std::max(newest, finding.*run ? (finding.*run)->time : newest);
  }
  return newest;
}

}  // namespace

const std::vector<IssueFinder::Marked>& IssueFinder::marked_issues() {
  if (!marked_) {
    listed_at_ = paced_http_.now();
    std::vector<Marked> marked;
    for (Issue& issue : api_.list_holding(Marker::opening, paced_http_.now() - closed_look_back, paced_http_)) {
      if (std::optional<Marker> marker = Marker::find_in(issue.body)) {
        marked.push_back({std::move(issue), std::move(*marker)});
      }
    }
    set_duplicates_aside(marked);
    marked_ = std::move(marked);
  }
  return *marked_;
}

// Of issues with one identity, the original is the one that the ledger has, or else the oldest that is open.
void IssueFinder::set_duplicates_aside(std::vector<Marked>& marked) {
  std::map<std::string, std::vector<const Issue*>> alike;
  for (const auto& [issue, marker] : marked) {
    alike[marker.identity()].push_back(&issue);
  }
  const auto is_known = [&](const Issue* issue) { return !ledger_.record(issue->number).url.empty(); };
  for (auto& [identity, issues] : alike) {
    if (issues.size() > 1) {
      std::erase_if(issues, [&](const Issue* each) { return !is_known(each) && !(each->is_open && is_ours(*each)); });
      std::ranges::sort(issues, {}, [&](const Issue* each) { return std::pair(!is_known(each), each->number); });
    }
    for (size_t i = 1; i < issues.size(); ++i) {
      const Issue* issue = issues[i];
      const Issue* original = issues.front();
      // Unless a create was given up, the twin of a known issue is another destination's.
      if (!is_known(issue) && issue->author == original->author && (!is_known(original) || ledger_.gave_up_at())) {
        duplicates_.push_back({issue->number, original->number});
      }
    }
  }
  std::erase_if(marked, [&](const Marked& each) {
    return std::ranges::count(duplicates_, each.issue.number, &Duplicate::number) > 0;
  });
}

const std::vector<IssueFinder::Duplicate>& IssueFinder::duplicates() {
  marked_issues();
  return duplicates_;
}

std::optional<Issue> IssueFinder::issue_with_identity(const std::string& identity) {
  for (const auto& [issue, marker] : marked_issues()) {
    if (issue.is_open && marker.identity() == identity && is_ours(issue)) {
      return issue;
    }
  }
  return std::nullopt;
}

// Anyone can copy a marker into an issue of their own.
bool IssueFinder::is_ours(const Issue& issue) {
  if (issue.author_is_insider || !ledger_.record(issue.number).url.empty()) {
    return true;
  }
  if (!login_) {
    login_ = api_.login(paced_http_);
  }
  return !login_->empty() && equals_ignoring_case(issue.author, *login_);
}

std::vector<Issue> IssueFinder::open_issues_about(const Marker& wanted) {
  std::vector<Issue> issues;
  for (const auto& [issue, marker] : marked_issues()) {
    // A resolved alert must not close an issue about other tests, or one that was filed for a later break of its own.
    const bool fits = wanted.fixed ? wanted.keys == marker.keys && marker.since <= *wanted.fixed
                                   : wanted.shares_a_key_with(marker) || wanted.shares_a_test_with(marker);
    if (issue.is_open && fits && is_ours(issue)) {
      issues.push_back(issue);
    }
  }
  return issues;
}

std::optional<int64_t> IssueFinder::last_closed_issue_about(const News& news, const Marker& wanted) {
  std::optional<int64_t> last = ledger_.last_issue_like(news.alert);
  for (const auto& [issue, marker] : marked_issues()) {
    // If a person closed the issue before the fix, one shared test is enough: they do not want it filed again.
    const bool fits = wanted.shares_a_key_with(marker) ||
                      (marker.fixed ? wanted.shares_most_tests_with(marker) : wanted.shares_a_test_with(marker));
    if (issue.number > last.value_or(0) && fits && is_ours(issue)) {
      last = issue.number;
    }
  }
  return last;
}

Placement IssueFinder::place_after(int64_t closed_number, const News& news, const Marker& wanted) {
  const IssueRecord record = ledger_.record(closed_number);
  const std::optional<Issue> issue = api_.find(closed_number, paced_http_);
  const std::string& url = issue ? issue->url : record.url;
  Placement anew{.earlier =
                     url.empty() ? fmt::format("#{}", closed_number) : fmt::format("[#{}]({})", closed_number, url)};
  if (!issue) {
    return anew;
  }
  const Marker marker = Marker::find_in(issue->body).value_or(Marker{});
  const std::optional<TimePoint> fixed = marker.fixed ? marker.fixed : record.fixed;
  const TimePoint closed_at = issue->closed_at.value_or(paced_http_.now());
  // Without a fix on record a person closed it, and it is the same episode unless the test has been well since.
  const bool is_old_news = fixed ? newest_time(news.alert, &Finding::raised_run) < *fixed
                                 : newest_time(news.alert, &Finding::last_good_run) <= closed_at;
  if (issue->is_open || is_old_news) {
    return {Placement::Action::adopt, {*issue}};
  }
  const bool is_recent =
      wanted.since - fixed.value_or(closed_at) <= relapse_window && paced_http_.now() - closed_at <= relapse_window;
  const bool is_summary = marker.keys.size() > 1;
  return is_recent && !issue->is_locked && !issue->is_duplicate && !is_summary
             ? Placement{Placement::Action::reopen, {*issue}}
             : anew;
}

std::vector<IssueFinder::Marked> IssueFinder::inherited_issues_ended_by(const Alert& alert) {
  Marker well;
  Marker unwell;
  for (const Finding& finding : alert.findings) {
    (finding.is_open() ? unwell : well).tests.insert(digest_of(alert, finding));
  }
  std::vector<Marked> ended;
  for (const Marked& each : marked_issues()) {
    const bool is_over = each.marker.shares_a_test_with(well) && !each.marker.shares_a_test_with(unwell) &&
                         each.marker.since <= newest_time(alert, &Finding::resolved_run);
    if (each.issue.is_open && is_over && ledger_.record(each.issue.number).alerts.empty() && is_ours(each.issue)) {
      ended.push_back(each);
    }
  }
  return ended;
}

Placement IssueFinder::place(const News& news) {
  const Marker wanted = Marker::of({&news, 1});
  std::vector<Issue> open = open_issues_about(wanted);
  if (!open.empty() || !news.alert.is_open()) {
    return {Placement::Action::adopt, std::move(open)};
  }
  const std::optional<int64_t> closed = last_closed_issue_about(news, wanted);
  return closed ? place_after(*closed, news, wanted) : Placement{};
}

}  // namespace regressbot::notifiers
