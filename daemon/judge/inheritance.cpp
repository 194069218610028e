#include "daemon/judge/inheritance.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "daemon/judge/stored_alerts.h"
#include "rules/identity/repeats.h"
#include "store/streams.h"

namespace regressbot::daemon {
namespace {

// The rules look back 200 runs at most. A large source copies fewer, to keep the lock short.
constexpr size_t most_runs_copied = 200;
constexpr size_t least_runs_copied = 20;
constexpr size_t most_results_copied = 2'000'000;

// By former test. The heir that does worst in the run comes first.
using Heirs = std::map<TestId, std::vector<Result>>;

// A former test that is still in the run is one of its own heirs.
Heirs heirs_in(const rules::IndexedRun& run) {
  Heirs heirs;
  for (const auto& [id, former] : run.heirs) {
    heirs[former].push_back(find_result(run.results.results, id));
  }
  for (auto& [former, results] : heirs) {
    if (const Result itself = find_result(run.results.results, former); itself.is_present()) {
      results.insert(results.begin(), itself);
    }
    std::ranges::stable_sort(results, rules::does_worse);
  }
  return heirs;
}

// What the heirs get of one past run, whose results were the worst of them all.
RunResults inherited_results(const RunResults& past, const Heirs& heirs, const Catalog& catalog) {
  RunResults copy;
  std::map<TestId, Result> targets;
  std::set<TestId> targets_with_tests;
  for (const Result& result : std::views::reverse(past.results)) {  // tests before their targets
    const bool is_test = catalog.level_of(result.test) == Catalog::Level::test;
    targets_with_tests.insert(catalog.parent_of(result.test));
    const auto family = heirs.find(result.test);
    if (family == heirs.end()) {
      continue;
    }
    for (const Result& heir : family->second) {
      if (heir.test == result.test || (!is_test && targets_with_tests.contains(result.test))) {
        continue;
      }
      Result& own = copy.results.emplace_back(result);
      own.test = heir.test;
      own.is_inherited = false;
      // Trouble is the worst heir's, and also that of any other which has it now.
      const bool was_troubled = result.status == Status::failed || result.status == Status::flaky;
      if (was_troubled && &heir != family->second.data() && heir.status != result.status) {
        own = {.test = heir.test};
      }
      // One environment's pass has hidden that another always skips it.
      if (is_test && heir.status == Status::skipped && family->second.front().status != Status::skipped) {
        own = {.test = heir.test, .status = Status::skipped};
      }
      for (const NoteList notes : note_lists) {
        if (const std::string_view text = find_note(past.*notes, result.test);
            !text.empty() && own.status == result.status) {
          (copy.*notes).push_back({heir.test, std::string(text)});
        }
      }
      if (is_test) {
        const Result former = find_result(past.results, catalog.parent_of(result.test));
        const Result blank{.test = catalog.parent_of(heir.test),
                           .status = Status::skipped,
                           .incomplete = former.incomplete,
                           .benchmark = former.benchmark};
        Result& target = targets.try_emplace(blank.test, blank).first->second;
        target.status = worst_of(target.status, own.status == Status::unknown ? Status::passed : own.status);
      }
    }
  }
  std::ranges::copy(std::views::values(targets), std::back_inserter(copy.results));
  rules::put_in_order(copy);
  return copy;
}

class Handover {
 public:
  Handover(const rules::IndexedRun& run, const std::string& source, store::Database& database, SourceHistory& history)
      : run_(run),
        source_(source),
        database_(database),
        history_(history),
        catalog_(history.catalog()),
        heirs_(heirs_in(run)) {}

  void copy_results() {
    std::set<StreamId> streams;
    for (const auto& [former, results] : heirs_) {
      streams.insert(catalog_.variant_of(former));
      if (!find_result(run_.results.results, former).is_present()) {
        leaving_.insert(former);
      }
    }
    for (const StreamId stream : streams) {
      const store::Runs runs(database_, source_, stream);
      const size_t count =
          std::clamp(most_results_copied / (run_.results.results.size() + 1), least_runs_copied, most_runs_copied);
      for (const store::StoredRun& past : runs.newest(count)) {
        copy_run(past);
      }
    }
    for (const auto& [stream, run] : std::views::reverse(changed_)) {
      store::Streams(database_, source_).note_change(stream);
      history_.stream(stream).note_change(run);
    }
  }

  void move_findings(rules::OpenAlerts& open_alerts) {
    store::Alerts alerts(database_);
    const std::vector<TestId> accepted = alerts.accepted_series(source_);
    std::map<StreamId, Result> worst_in_stream;
    for (const auto& [former, results] : heirs_) {
      const Result& worst = results.front();
      if (worst.test != former) {
        open_alerts.rename(former, worst.test, catalog_.subject_of(worst.test));
      }
      for (const Result& heir : std::span(results).subspan(1)) {
        if (heir.status == Status::failed || heir.status == Status::skipped) {
          const Kind kind = heir.status == Status::failed ? Kind::failure : Kind::skipped;
          open_alerts.share(kind, worst.test, heir.test, catalog_.subject_of(heir.test));
        }
      }
      if (std::ranges::binary_search(accepted, former)) {
        copy_accepts(alerts, former, results);
      }
      Result& so_far = worst_in_stream.try_emplace(catalog_.variant_of(former), worst).first->second;
      so_far = rules::does_worse(worst, so_far) ? worst : so_far;
    }
    // An outage can end only in a stream that goes on.
    for (const auto& [stream, worst] : worst_in_stream) {
      const auto is_in_it = [&](const Result& result) { return catalog_.variant_of(result.test) == stream; };
      if (const StreamId next = catalog_.variant_of(worst.test); std::ranges::none_of(run_.results.results, is_in_it)) {
        open_alerts.rename(stream, next, catalog_.subject_of(next));
      }
    }
  }

 private:
  void copy_run(const store::StoredRun& past) {
    store::Results stored(database_, source_, past.stream);
    RunResults results = stored.load(past.info.key);
    bool has_marks = false;
    for (Result& result : results.results) {
      if (leaving_.erase(result.test) > 0 && !result.is_inherited) {
        result.is_inherited = has_marks = true;
      }
    }
    if (has_marks) {
      stored.save(past.info.key, results);
      changed_.emplace_back(past.stream, past.info.key);
    }
    if (past.info.id == run_.info.id) {
      return;  // an earlier part of this run
    }
    for (auto& [stream, share] :
         rules::split_by_stream({.results = inherited_results(results, heirs_, catalog_)}, catalog_)) {
      if (stream != whole_source) {
        add_to_stream(stream, past, share.results);
      }
    }
  }

  void add_to_stream(StreamId stream, const store::StoredRun& past, const RunResults& inherited) {
    store::Runs runs(database_, source_, stream);
    store::Results results(database_, source_, stream);
    store::StoredRun run = runs.find(past.info.key).value_or(past);
    if (run.stage != store::Stage::judged) {
      return;
    }
    run.stream = stream;
    const RunResults all = rules::merge_parts(results.load(run.info.key), inherited);
    rules::count_results(run.info, all, catalog_);
    runs.put(run);
    results.save(run.info.key, all);
    changed_.emplace_back(stream, run.info.key);
  }

  void copy_accepts(store::Alerts& alerts, TestId former, std::span<const Result> heirs) {
    for (const Alert& alert : alerts.list({.source = source_, .series = former, .with_resolved = true})) {
      for (Finding finding : alert.findings) {
        const bool is_its_accept = finding.series == former && finding.resolution == Resolution::accepted;
        for (const Result& heir : is_its_accept ? heirs : std::span<const Result>()) {
          if (heir.test != former) {
            finding.id = alerts.new_finding_ids(1);
            finding.series = heir.test;
            finding.subject = catalog_.subject_of(heir.test);
            finding.cost = 0;
            alerts.save(alert.id, finding);
          }
        }
      }
    }
  }

  const rules::IndexedRun& run_;
  const std::string& source_;
  store::Database& database_;
  SourceHistory& history_;
  const Catalog& catalog_;
  Heirs heirs_;
  std::set<TestId> leaving_;                          // the former tests whose last result is yet to be marked
  std::vector<std::pair<StreamId, RunKey>> changed_;  // newest first
};

}  // namespace

void hand_down_history(const rules::IndexedRun& run, const std::string& source, store::Database& database,
                       SourceHistory& history, rules::OpenAlerts& open_alerts) {
  if (!run.heirs.empty()) {
    Handover handover(run, source, database, history);
    handover.copy_results();
    handover.move_findings(open_alerts);
    save_changes(database, open_alerts.take_changes(run.info.time));  // none ends, so there is nothing to tell
  }
}

}  // namespace regressbot::daemon
