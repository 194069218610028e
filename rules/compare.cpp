#include "rules/compare.h"

#include <algorithm>
#include <unordered_set>

#include <fmt/core.h>

#include "core/errors.h"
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

}  // namespace

std::vector<Alert> compare(Report base, Report head, const config::Config& config) {
  if (base.targets.size() == 1 && head.targets.size() == 1 && share_most_tests(base.targets[0], head.targets[0])) {
    base.targets[0].name = head.targets[0].name;
  }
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
    replay.add(index_run(run, catalog, source), report == &head);
  }
  std::vector<Alert> alerts = replay.alerts();
  std::ranges::stable_sort(alerts, std::greater(), &Alert::cost);
  return alerts;
}

}  // namespace regressbot::rules
