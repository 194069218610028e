#include "rules/replay.h"

#include <algorithm>
#include <map>

#include "rules/rule.h"

namespace regressbot::rules {
namespace {

using LastResolved = std::map<std::pair<Kind, TestId>, Finding>;

// One stream's runs, held in memory.
class ReplayedStream final : public History {
 public:
  explicit ReplayedStream(const LastResolved& last_resolved) : last_resolved_(last_resolved) {}

  void add(RunRef info, const RunResults& results, const ObserveSettings& settings, const Catalog& catalog,
           bool is_one_off) {
    seen = observe(memory, {settings, catalog, *info, results.results, !is_one_off});
    timeline_.push_back(info->key);
    for (const Note& message : results.messages) {
      if (find_result(results.results, message.test).status != Status::skipped) {
        latest_errors_[message.test] = {info->key, message.text};
      }
    }
    runs_.resize(static_cast<size_t>(info->key));
    runs_.back() = {.info = std::move(info),
                    .results = {.results = results.results, .locations = results.locations},
                    .pace = seen.pace};
  }

  std::span<const RunKey> timeline() override { return timeline_; }
  RunRef run(RunKey key) override { return at(key).info; }
  Result result(RunKey key, TestId test) override { return find_result(at(key).results.results, test); }
  // Older errors are asked for only after a late run, so they are not kept.
  std::string note(RunKey key, TestId test, NoteList list) override {
    if (const auto latest = latest_errors_.find(test);
        list == &RunResults::messages && latest != latest_errors_.end()) {
      return latest->second.first == key ? latest->second.second : "";
    }
    return std::string(find_note(at(key).results.*list, test));
  }
  GroupPace pace(RunKey key, TestId group) override { return find_pace(at(key).pace, group); }

  std::optional<Finding> last_resolved(Kind kind, TestId series) override {
    const auto found = last_resolved_.find({kind, series});
    return found == last_resolved_.end() ? std::nullopt : std::optional(found->second);
  }

  std::optional<Finding> last_accepted(Kind /*kind*/, TestId /*series*/) override { return std::nullopt; }

  Memory memory;
  Observation seen;  // in the latest run
  RunRef pinned;

 private:
  struct PastRun {
    RunRef info;
    RunResults results;
    Pace pace;
  };

  const PastRun& at(RunKey key) const { return runs_[static_cast<size_t>(key) - 1]; }

  const LastResolved& last_resolved_;
  std::vector<RunKey> timeline_;
  std::map<TestId, std::pair<RunKey, std::string>> latest_errors_;
  std::vector<PastRun> runs_;  // by key; empty for a run without this stream
};

}  // namespace

class Replay::State {
 public:
  State(const config::Source& source, const config::Rulebook& rulebook, const Catalog& catalog)
      : source_(source),
        rulebook_(rulebook),
        catalog_(catalog),
        observe_settings_(ObserveSettings::of(source, rulebook)),
        open_alerts_(source.name) {}

  void add(IndexedRun run, bool is_one_off) {
    run.info.key = static_cast<RunKey>(++runs_);
    const TimePoint now = run.info.time;
    const std::map<StreamId, IndexedRun> shares = split_by_stream(std::move(run), catalog_);
    std::vector<RuleContext> contexts;
    for (const auto& [id, share] : shares) {
      ReplayedStream& stream = streams_.try_emplace(id, last_resolved_).first->second;
      const RunRef latest = std::make_shared<const RunInfo>(share.info);
      stream.add(latest, share.results, observe_settings_, catalog_, is_one_off);
      if (!source_.baseline.empty() && latest->id == source_.baseline) {
        stream.pinned = latest;
      }
      contexts.push_back({.source = source_,
                          .rulebook = rulebook_,
                          .observe_settings = observe_settings_,
                          .catalog = catalog_,
                          .stream = id,
                          .memory = stream.memory,
                          .history = stream,
                          .open_alerts = open_alerts_,
                          .run = latest,
                          .results = share.results,
                          .seen = stream.seen,
                          .pinned = stream.pinned,
                          .is_one_off = is_one_off});
    }
    keep(apply_rules(contexts, open_alerts_, now));
  }

  std::vector<Alert> alerts() const {
    std::vector<Alert> all = resolved_;
    for (const auto& [id, alert] : open_alerts_.alerts()) {
      if (alert.is_open()) {
        all.push_back(alert);
      }
    }
    std::ranges::sort(all, {}, &Alert::id);
    return all;
  }

 private:
  void keep(const OpenAlerts::Changes& changed) {
    for (const auto& [alert, finding] : changed.findings) {
      if (!finding->is_open()) {
        Finding& last = last_resolved_[{open_alerts_.alerts().at(alert).kind, finding->series}];
        last = finding->id > last.id ? *finding : last;
      }
    }
    for (const Alert* alert : changed.alerts) {
      if (!alert->is_open()) {
        resolved_.push_back(*alert);
      }
    }
  }

  const config::Source& source_;
  const config::Rulebook& rulebook_;
  const Catalog& catalog_;
  ObserveSettings observe_settings_;
  OpenAlerts open_alerts_;
  size_t runs_ = 0;
  std::vector<Alert> resolved_;
  LastResolved last_resolved_;
  std::map<StreamId, ReplayedStream> streams_;
};

Replay::Replay(const config::Source& source, const config::Rulebook& rulebook, const Catalog& catalog)
    : state_(std::make_unique<State>(source, rulebook, catalog)) {}

Replay::~Replay() = default;

void Replay::add(IndexedRun run, bool is_one_off) { state_->add(std::move(run), is_one_off); }

std::vector<Alert> Replay::alerts() const { return state_->alerts(); }

}  // namespace regressbot::rules
