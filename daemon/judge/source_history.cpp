#include "daemon/judge/source_history.h"

#include <algorithm>
#include <utility>

#include "core/bytes.h"

namespace regressbot::daemon {
namespace {

constexpr size_t kept_memories = 3;
constexpr size_t most_cached_results = 4'000'000;  // 48 MB

}  // namespace

SourceHistory::SourceHistory(const config::Config& config, const config::Source& source, store::Database& database)
    : config_(config),
      source_(source),
      runs_(database, source.name),
      results_(database, source.name),
      alerts_(database),
      loosest_(rules::ObserveSettings::of(source, config.rules)),
      stamp_(loosest_.stamp()),
      catalog_(results_.load_catalog()),
      saved_ids_(catalog_.size()),
      timeline_(runs_.timeline()) {}

const rules::Memory& SourceHistory::memory() {
  if (memory_) {
    return *memory_;
  }
  const std::vector<RunKey> saved = results_.runs_with(store::Derived::memory);
  size_t known = timeline_.size();
  for (; known > 0; --known) {
    const RunKey key = timeline_[known - 1];
    if (const auto bytes = std::ranges::count(saved, key) > 0
                               ? results_.load_derived(store::Derived::memory, key, stamp_)
                               : std::nullopt) {
      memory_ = rules::Memory::load(*bytes);
      break;
    }
  }
  if (!memory_) {
    memory_.emplace();
  }
  for (const RunKey key : std::span(timeline_).subspan(known)) {
    observe(*run(key), results_.load(key), false);
  }
  memory_->tests.resize(catalog_.size());
  return *memory_;
}

rules::Observation SourceHistory::observe(const RunInfo& info, const RunResults& results, bool is_one_off) {
  rules::Observation seen = rules::observe(*memory_, {loosest_, catalog_, info, results.results, !is_one_off});
  paces_[info.key] = seen.pace;
  unsaved_paces_.push_back(info.key);
  memory_is_saved_ = false;
  return seen;
}

rules::Observation SourceHistory::append(const RunRef& run, const RunResults& results, bool is_one_off) {
  memory();
  timeline_.push_back(run->key);
  known_runs_[run->key] = run;
  appended_ = run->key;
  appended_results_ = results.results;
  return observe(*run, results, is_one_off);
}

void SourceHistory::void_memory_from(size_t position) {
  const std::span<const RunKey> still_good = std::span(timeline_).first(position);
  for (const RunKey key : results_.runs_with(store::Derived::memory)) {
    if (std::ranges::find(still_good, key) == still_good.end()) {
      results_.remove_derived(store::Derived::memory, key);
    }
  }
  memory_.reset();
  known_runs_.clear();
  blocks_.clear();
  appended_ = RunKey::none;
}

void SourceHistory::take_back_last() {
  void_memory_from(timeline_.size() - 1);
  timeline_.pop_back();
}

void SourceHistory::forget_from(RunKey changed) {
  const std::vector<RunKey> before = std::exchange(timeline_, runs_.timeline());
  const auto first_other = std::ranges::mismatch(timeline_, before).in1;
  void_memory_from(std::min(first_other, std::ranges::find(timeline_, changed)) - timeline_.begin());
}

rules::RuleContext SourceHistory::rule_context(const rules::OpenAlerts& open_alerts, const RunResults& results,
                                               const rules::Observation& seen) {
  const std::optional<store::StoredRun> pinned = source_.baseline.empty() ? std::nullopt : runs_.find(source_.baseline);
  const bool has_pinned = pinned && std::ranges::count(timeline_, pinned->info.key) > 0;
  return {.source = source_,
          .rulebook = config_.rules,
          .loosest = loosest_,
          .catalog = catalog_,
          .memory = memory(),
          .history = *this,
          .open_alerts = open_alerts,
          .run = timeline_.empty() ? nullptr : run(timeline_.back()),
          .results = results,
          .seen = seen,
          .pinned = has_pinned ? run(pinned->info.key) : nullptr};
}

void SourceHistory::save() {
  results_.save_catalog(catalog_, std::exchange(saved_ids_, catalog_.size()));
  for (const RunKey key : std::exchange(unsaved_paces_, {})) {
    ByteWriter writer;
    writer.raw(std::span<const rules::GroupPace>(paces_.at(key)));
    results_.save_derived(store::Derived::pace, key, stamp_, writer.take());
  }
  if (!memory_ || std::exchange(memory_is_saved_, true)) {
    return;
  }
  // Paces are saved under one stamp only, so a memory from other settings must not outlive them.
  results_.remove_other_stamps(store::Derived::memory, stamp_);
  const std::span<const RunKey> latest = std::span(timeline_).last(std::min(timeline_.size(), kept_memories));
  for (const RunKey key : results_.runs_with(store::Derived::memory)) {
    if (std::ranges::find(latest, key) == latest.end()) {
      results_.remove_derived(store::Derived::memory, key);
    }
  }
  results_.save_derived(store::Derived::memory, timeline_.back(), stamp_, memory_->save());
}

RunRef SourceHistory::run(RunKey key) {
  RunRef& known = known_runs_[key];
  if (!known) {
    known = std::make_shared<const RunInfo>(runs_.find(key).value().info);
  }
  return known;
}

Result SourceHistory::result(RunKey key, TestId test) {
  if (key == appended_) {
    return find_result(appended_results_, test);
  }
  const uint64_t slot = static_cast<uint64_t>(key) << 32U | block_of(test);
  auto block = blocks_.find(slot);
  if (block == blocks_.end()) {
    if (cached_results_ > most_cached_results) {
      blocks_.clear();
      cached_results_ = 0;
    }
    block = blocks_.emplace(slot, results_.load_block(key, block_of(test))).first;
    cached_results_ += block->second.size() + 1;
  }
  return find_result(block->second, test);
}

rules::GroupPace SourceHistory::pace(RunKey key, TestId group) {
  const auto [entry, is_new] = paces_.try_emplace(key);
  if (const auto bytes = is_new ? results_.load_derived(store::Derived::pace, key, stamp_) : std::nullopt) {
    entry->second = ByteReader(*bytes).raw<rules::GroupPace>();
  }
  return rules::find_pace(entry->second, group);
}

std::optional<Finding> SourceHistory::last_resolved(Kind kind, TestId series) {
  return alerts_.last_resolved(source_.name, kind, series);
}

std::optional<Finding> SourceHistory::last_accepted(Kind kind, TestId series) {
  return alerts_.last_resolved(source_.name, kind, series, Resolution::accepted);
}

}  // namespace regressbot::daemon
