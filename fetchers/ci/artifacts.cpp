#include "fetchers/ci/artifacts.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.h"
#include "fetchers/polling.h"

namespace regressbot::fetchers {

Artifacts::Artifacts(const config::Table& table, const Limits& limits, std::vector<std::string> usual_globs)
    : globs_(table.has("artifacts") ? table.texts("artifacts") : std::move(usual_globs)),
      variant_(table.pattern("variant")),
      limits_(limits) {
  std::ranges::transform(globs_, globs_.begin(), to_lower);
}

bool Artifacts::is_wanted(const std::string& name) const {
  const std::string whole = to_lower(name);
  const std::string last = whole.substr(whole.rfind('/') + 1);
  return std::ranges::any_of(
      globs_, [&](const std::string& glob) { return glob_matches(glob, whole) || glob_matches(glob, last); });
}

Report Artifacts::read(const std::string& name, std::string_view bytes) const {
  formats::ReadOptions options{.name = name, .limits = limits_};
  const std::optional<std::string> variant = variant_ ? variant_->capture(name) : std::nullopt;
  if (variant_ && !variant) {
    options.variant_of = [&](std::string_view path) { return variant_->capture(path).value_or(""); };
  }
  try {
    Report report = formats::read_report(bytes, options);
    set_variant(report, variant.value_or(""));
    return report;
  } catch (const formats::NotAReport&) {
    return {};
  } catch (const OverLimit&) {
    throw;
  } catch (const InputError& error) {
    return {.warnings = {error.what()}, .complete = false};
  }
}

void Artifacts::check_whole(const Run& run) const {
  const Report& report = run.report;
  if (!report.complete && !report.warnings.empty() && !has_results(report)) {
    throw InputError(fmt::format("build {}: {}", run.id, report.warnings.front()));
  }
  if (count_cases(report) > limits_.tests) {
    throw OverLimit(fmt::format("build {}: has more than {} (limits.tests)", run.id, count_of(limits_.tests, "test")));
  }
}

}  // namespace regressbot::fetchers
