#include "rules/compare.h"

#include <algorithm>
#include <unordered_set>

#include <fmt/core.h>

#include "core/errors.h"
#include "rules/identity/renumber.h"
#include "rules/identity/run_indexer.h"
#include "rules/replay.h"

namespace regressbot::rules {
namespace {

bool share_most_tests(const Target& a, const Target& b) {
  std::unordered_set<std::string_view> names;
  for (const Case& record : a.cases) {
    names.insert(record.name);
  }
  const size_t shared = std::ranges::count_if(b.cases, [&](const Case& record) { return names.contains(record.name); });
  return 2 * shared >= std::min(a.cases.size(), b.cases.size());
}

// Files whose names hold a host or a process's number would give the two sides no variant in common.
void undo_guesses_that_differ(Report& base, const Report& head) {
  std::unordered_set<std::string> of_base;
  for (const Target& target : base.targets) {
    if (target.is_variant_guessed) {
      of_base.insert(target.variant);
    }
  }
  const auto is_shared = [&](const Target& target) {
    const auto is_of_base = [&](const std::string& name) { return of_base.contains(name); };
    return is_of_base(target.variant) || std::ranges::any_of(target.places, is_of_base) ||
           std::ranges::any_of(head.places, is_of_base);
  };
  if (std::ranges::none_of(head.targets, is_shared)) {
    for (Target& target : base.targets) {
      target.variant = target.is_variant_guessed ? target.former_variant.value_or("") : target.variant;
    }
  }
}

}  // namespace

std::vector<Alert> compare(Report base, Report head, const config::Config& config) {
  if (base.targets.size() == 1 && head.targets.size() == 1 && share_most_tests(base.targets[0], head.targets[0])) {
    base.targets[0].name = head.targets[0].name;
  }
  undo_guesses_that_differ(base, head);
  // A config with one source is about these reports, so its overrides and rewrites apply.
  config::Source source{.name = "head"};
  if (config.sources.size() == 1) {
    source = config.sources.front();
    source.baseline.clear();
  }
  Catalog catalog;
  Replay replay(source, config.rules, catalog);
  for (Report* report : {&base, &head}) {
    Run run{.id = report == &base ? "base" : "head", .report = std::move(*report)};
    try {
      require_results(run, config.limits);
    } catch (const InputError& error) {
      throw InputError(fmt::format("the {} report: {}", run.id, error.what()));
    }
    Catalog names;
    IndexedRun indexed = index_run(run, names, source);
    renumber(indexed, names, catalog, Purpose::compare);
    replay.add(std::move(indexed), report == &head);
  }
  std::vector<Alert> alerts = replay.alerts();
  std::ranges::stable_sort(alerts, std::greater(), &Alert::cost);
  return alerts;
}

}  // namespace regressbot::rules
