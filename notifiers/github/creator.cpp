#include "notifiers/github/creator.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "core/log.h"
#include "notifiers/github/text.h"

namespace regressbot::notifiers {
namespace {

// GitHub ends a request that it has worked on for ten seconds.
constexpr Duration longest_create = std::chrono::seconds(15);

// How long after giving up on a create its issue is still looked for.
constexpr Duration duplicate_watch = std::chrono::minutes(10);

}  // namespace

void IssueCreator::claim_late_issue(std::span<const News> news) {
  const std::optional<UnansweredCreate> create = ledger_.unanswered_create();
  const std::optional<Issue> issue = create ? finder_.issue_with_identity(create->identity) : std::nullopt;
  if (!issue) {
    return;
  }
  const std::set<AlertId> made_for(create->alerts.begin(), create->alerts.end());
  std::vector<News> told;
  std::ranges::copy_if(news, std::back_inserter(told),
                       [&](const News& each) { return made_for.contains(each.alert.id); });
  IssueRecord record = ledger_.record(issue->number);
  record.url = issue->url;
  record.earlier = earlier_link_in(issue->body);
  record.assignees = create->assignees;
  ledger_.bind(std::move(record), told);
  ledger_.set_unanswered_create(std::nullopt);
}

void IssueCreator::wait_out_earlier_create() {
  const std::optional<UnansweredCreate> create = ledger_.unanswered_create();
  if (!create) {
    return;
  }
  // The time of the listing counts, as the issue may have appeared since.
  if (const Duration age = finder_.listed_at() - create->at; std::chrono::abs(age) < longest_create) {
    throw UnavailableError("GitHub may still be making an issue whose request got no answer", longest_create - age);
  }
  ledger_.set_gave_up_at(context_.paced_http.now());
}

IssueRecord IssueCreator::create(const NewIssue& draft, IssueRecord record, std::span<const News> news) {
  wait_out_earlier_create();
  context_.paced_http.wait_for_turn();
  UnansweredCreate begun{context_.paced_http.now(), Marker::of(news).identity(), {}, draft.assignees};
  std::ranges::transform(news, std::back_inserter(begun.alerts), [](const News& each) { return each.alert.id; });
  ledger_.set_unanswered_create(begun);
  try {
    const Issue issue = api_.create(draft, context_.paced_http);
    record.number = issue.number;
    record.url = issue.url;
  } catch (const UnansweredError&) {
    begun.at = context_.paced_http.now();
    ledger_.set_unanswered_create(begun);
    throw;
  } catch (const Error&) {
    ledger_.set_unanswered_create(std::nullopt);
    throw;
  }
  ledger_.bind(record, news);
  ledger_.set_unanswered_create(std::nullopt);
  return record;
}

void IssueCreator::close_duplicates() {
  const std::optional<TimePoint> gave_up_at = ledger_.gave_up_at();
  if (!gave_up_at && !finder_.has_listed()) {
    return;
  }
  for (const auto& [number, original] : finder_.duplicates()) {
    // The marker goes with the body, so that a relapse is never taken to belong to this issue.
    api_.edit(number,
              {.body = fmt::format("Duplicate of #{}.", original), .state = "closed", .state_reason = "not_planned"},
              context_.paced_http);
    logging::info("{}#{} repeats #{}, so it was closed", api_.repo(), number, original);
  }
  if (gave_up_at) {
    const Duration age = std::chrono::abs(context_.paced_http.now() - *gave_up_at);
    if (age < duplicate_watch) {
      context_.follow_up_after = std::max(age, longest_create);
    } else {
      ledger_.set_gave_up_at(std::nullopt);
    }
  }
}

}  // namespace regressbot::notifiers
