#include "rules/replay.h"

#include <algorithm>
#include <map>

#include "rules/rule_context.h"

namespace regressbot::rules {

class Replay::State final : public History {
 public:
  State(const config::Source& source, const config::Rulebook& rulebook, const Catalog& catalog)
      : source_(source),
        rulebook_(rulebook),
        catalog_(catalog),
        loosest_(ObserveSettings::of(source, rulebook)),
        open_alerts_(source.name, {}, {}) {}

  void add(RunInfo info, RunResults results, bool is_one_off) {
    info.key = static_cast<RunKey>(runs_.size() + 1);
    const RunRef latest = std::make_shared<const RunInfo>(std::move(info));
    const Observation seen = observe(memory_, {loosest_, catalog_, *latest, results.results, !is_one_off});
    timeline_.push_back(latest->key);
    runs_.push_back({.info = latest, .results = results.results, .pace = seen.pace});
    pinned_ = !source_.baseline.empty() && latest->id == source_.baseline ? latest : pinned_;
    const RuleContext context{.source = source_,
                              .rulebook = rulebook_,
                              .loosest = loosest_,
                              .catalog = catalog_,
                              .memory = memory_,
                              .history = *this,
                              .open_alerts = open_alerts_,
                              .run = latest,
                              .results = results,
                              .seen = seen,
                              .pinned = pinned_,
                              .is_one_off = is_one_off};
    keep(apply_rules(context, open_alerts_, latest->time));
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

  std::span<const RunKey> timeline() override { return timeline_; }
  RunRef run(RunKey key) override { return at(key).info; }
  Result result(RunKey key, TestId test) override { return find_result(at(key).results, test); }
  GroupPace pace(RunKey key, TestId group) override { return find_pace(at(key).pace, group); }

  std::optional<Finding> last_resolved(Kind kind, TestId series) override {
    const auto found = last_resolved_.find({kind, series});
    return found == last_resolved_.end() ? std::nullopt : std::optional(found->second);
  }

  std::optional<Finding> last_accepted(Kind /*kind*/, TestId /*series*/) override { return std::nullopt; }

 private:
  struct PastRun {
    RunRef info;
    std::vector<Result> results;
    Pace pace;
  };

  const PastRun& at(RunKey key) const { return runs_[static_cast<size_t>(key) - 1]; }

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
  ObserveSettings loosest_;
  Memory memory_;
  OpenAlerts open_alerts_;
  std::vector<RunKey> timeline_;
  std::vector<PastRun> runs_;
  RunRef pinned_;
  std::vector<Alert> resolved_;
  std::map<std::pair<Kind, TestId>, Finding> last_resolved_;
};

Replay::Replay(const config::Source& source, const config::Rulebook& rulebook, const Catalog& catalog)
    : state_(std::make_unique<State>(source, rulebook, catalog)) {}

Replay::~Replay() = default;

void Replay::add(RunInfo run, RunResults results, bool is_one_off) {
  state_->add(std::move(run), std::move(results), is_one_off);
}

std::vector<Alert> Replay::alerts() const { return state_->alerts(); }

}  // namespace regressbot::rules
