#include "daemon/deliver/history.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "daemon/judge/source_view.h"
#include "notifiers/text/describe.h"
#include "rules/alerts/causes.h"
#include "store/runs.h"

namespace regressbot::daemon {
namespace {

constexpr size_t history_results_shown = 20;
constexpr size_t history_runs_searched = 100;
constexpr size_t most_current_errors = 50;  // findings whose latest error is read
constexpr size_t most_variants_linked = 4;
constexpr size_t failing_runs_linked = 4;  // of each

// Brings the finding's recent results up to date. Returns false if they are not stored as such: the time of a whole
// target, for one, is worked out from its tests.
bool redraw_history(SourceView& view, Kind kind, Finding& finding) {
  const bool is_about_time = traits_of(kind).is_about_time;
  const TestId test = finding.subject.target ? view.catalog().find(finding.subject) : no_test;
  if (test == no_test || kind == Kind::missing || (is_about_time && !finding.subject.test)) {
    return false;
  }
  std::string letters;
  std::vector<double> seconds;
  const std::span<const RunKey> timeline = view.timeline(test);
  for (size_t back = 1;
       back <= std::min(timeline.size(), history_runs_searched) && letters.size() < history_results_shown; ++back) {
    const Result result = view.result(timeline[timeline.size() - back], test);
    if (is_about_time ? result.is_timed() : result.is_present()) {
      letters.insert(letters.begin(), letter_of(result));
    }
    if (is_about_time && result.is_timed()) {
      seconds.insert(seconds.begin(), result.time.seconds());
    }
  }
  if (letters.empty()) {
    return false;
  }
  finding.evidence.recent = std::move(letters);
  finding.evidence.recent_seconds = std::move(seconds);
  return true;
}

void redraw_histories(SourceView& view, notifiers::News& news) {
  Alert& alert = news.alert;
  size_t left = notifiers::most_histories;
  bool is_current = !view.timeline().empty();
  for (const Finding* told : notifiers::findings_to_tell(alert)) {
    if (!is_current || left-- == 0) {
      break;
    }
    is_current = redraw_history(view, alert.kind, alert.findings[told - alert.findings.data()]);
  }
  news.history_ends = is_current ? view.run(view.timeline().back()) : nullptr;
}

// The test's newest failures, newest first.
std::vector<RunRef> failing_runs_of(SourceView& view, const Finding& finding, TestId test, size_t most) {
  std::vector<RunRef> runs;
  const std::span<const RunKey> timeline = view.timeline(test);
  for (size_t back = 1; back <= std::min(timeline.size(), history_runs_searched) && runs.size() < most; ++back) {
    const RunKey key = timeline[timeline.size() - back];
    if (const Status status = view.result(key, test).status; status == Status::failed || status == Status::flaky) {
      runs.push_back(view.run(key, test));
    }
    if (finding.first_run && key == finding.first_run->key) {
      break;
    }
  }
  return runs;
}

void add_errors_and_runs(SourceView& view, const notifiers::Audience& audience, notifiers::News& news) {
  std::map<std::string, size_t> places;
  const auto add_error = [&](const std::string& text, const Subject& subject, const RunRef& changed_in) {
    const auto [place, is_new] = places.try_emplace(rules::failure_signature(text), news.errors.size());
    if (is_new) {
      news.errors.push_back({text, {}, changed_in});
    }
    news.errors[place->second].subjects.push_back(subject);
  };
  std::set<std::string> variants;
  size_t left = most_current_errors;
  for (const Finding* finding : notifiers::findings_to_tell(news.alert)) {
    const std::string& first = finding->evidence.error;
    if (!first.empty()) {
      add_error(first, finding->subject, nullptr);
    }
    const TestId test = finding->subject.target && left > 0 ? view.catalog().find(finding->subject) : no_test;
    if (test == no_test) {
      continue;
    }
    --left;
    const bool lists_runs = variants.size() < most_variants_linked && variants.insert(finding->subject.variant).second;
    const std::vector<RunRef> runs = failing_runs_of(view, *finding, test, lists_runs ? failing_runs_linked : 1);
    for (size_t i = 0; lists_runs && i < runs.size(); ++i) {
      news.failing_runs.emplace_back(finding->subject, runs[i]);
    }
    const std::string now = runs.empty() ? "" : audience.excerpt_of(view.message(runs.front()->key, test));
    if (!now.empty() && rules::failure_signature(now) != rules::failure_signature(first)) {
      add_error(now, finding->subject, runs.front());
    }
  }
  std::ranges::stable_partition(news.errors,
                                [](const notifiers::DistinctError& each) { return each.changed_in != nullptr; });
  std::ranges::stable_sort(news.failing_runs, std::greater(), [](const auto& each) { return each.second->time; });
}

}  // namespace

void show_latest_runs(const DeliveryContext& context, std::vector<notifiers::News>& all_news) {
  for (const config::Source& source : context.config.sources) {
    const auto is_from_here = [&](const notifiers::News& news) { return news.alert.source == source.name; };
    if (std::ranges::none_of(all_news, is_from_here)) {
      continue;
    }
    const int64_t newest = newest_run_key(context.database, source.name);
    {
      SourceView view(context.config, source, context.database);
      for (notifiers::News& news : all_news) {
        if (is_from_here(news)) {
          redraw_histories(view, news);
        }
        if (is_from_here(news) && (news.alert.kind == Kind::failure || news.alert.kind == Kind::flaky)) {
          add_errors_and_runs(view, context.audience, news);
        }
      }
    }
    store::Transaction transaction(context.database, store::Lock::destination(context.destination));
    for (const notifiers::News& news : all_news) {
      if (is_from_here(news) && news.alert.is_open()) {
        context.log().set_tally(history_tally(news.alert.id), newest);
      }
    }
    transaction.commit();
  }
}

std::string history_tally(AlertId alert) { return fmt::format("history {}", static_cast<int64_t>(alert)); }

int64_t newest_run_key(store::Database& database, const std::string& source) {
  const std::vector<store::StoredRun> newest = store::Runs(database, source).newest(1);
  return newest.empty() ? 0 : static_cast<int64_t>(newest.front().info.key);
}

}  // namespace regressbot::daemon
