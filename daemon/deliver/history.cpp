#include "daemon/deliver/history.h"

#include <algorithm>

#include <fmt/core.h>

#include "daemon/judge/source_view.h"
#include "notifiers/text/describe.h"
#include "store/runs.h"

namespace regressbot::daemon {
namespace {

constexpr size_t history_results_shown = 20;
constexpr size_t history_runs_searched = 100;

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
