#include "fetchers/ci/artifacts.h"

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "core/text.h"
#include "core/utf8.h"
#include "fetchers/formats/readers/job_variants.h"
#include "fetchers/polling.h"
#include "fetchers/web/downloads.h"

namespace regressbot::fetchers {
namespace {

// The artifacts of one build, on their way from the server.
struct FetchedArtifacts {
  Downloads bodies;
  std::vector<const Artifact*> arrived;  // one for each body
  std::vector<std::string> faults;
  size_t expired = 0;
  std::optional<std::string> unavailable;  // the first fault that a later try might not have
};

FetchedArtifacts fetch_artifacts(const std::vector<Artifact>& artifacts, bool is_last_try, const WaitForRoom& wait,
                                 const std::stop_token& stop) {
  FetchedArtifacts fetched{.bodies = Downloads(wait)};
  for (const Artifact& artifact : artifacts) {
    const auto leave_out = [&](const Error& error) {
      fetched.faults.push_back(fmt::format("left out {}: {}", printable(artifact.name), error.what()));
    };
    try {
      if (const std::optional<std::string> bytes = artifact.download()) {
        fetched.bodies.add(*bytes);
        fetched.arrived.push_back(&artifact);
      } else {
        ++fetched.expired;
      }
    } catch (const OverLimit& error) {
      leave_out(error);
    } catch (const UnavailableError& error) {
      if (!is_last_try || error.retry_after() || stop.stop_requested()) {
        throw;
      }
      leave_out(error);
      fetched.unavailable = fetched.unavailable.value_or(error.what());
    }
  }
  return fetched;
}

// Some artifacts get a new name in every build. As variants they would never have a history, so names that are all
// new are only noted, and count from the next build that has one of them.
void split_jobs_into_variants(std::span<const formats::JobTarget> targets, Build& build) {
  const std::vector<std::string> variants = formats::find_job_variants(targets, build.job_variants);
  std::set<std::string> names(variants.begin(), variants.end());
  names.erase("");
  if (names.empty()) {
    return;
  }
  const auto is_known = [&](const std::string& name) { return build.job_variants.contains(name); };
  if (!build.is_first && std::ranges::none_of(names, is_known)) {
    build.job_variants = std::move(names);
    return;
  }
  build.job_variants.merge(names);
  for (size_t i = 0; i < targets.size(); ++i) {
    formats::add_job_variant(*targets[i].target, variants[i]);
  }
}

// A test's first record in a later attempt is a retry. Any more in that attempt are from other jobs.
void mark_retries(std::span<const formats::JobTarget> targets) {
  if (targets.empty() || targets.front().attempt == targets.back().attempt) {
    return;
  }
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, int> latest_attempt;
  for (const formats::JobTarget& each : targets) {
    for (Case& record : each.target->cases) {
      int& latest = latest_attempt.try_emplace({each.target->variant, each.target->name, record.name}, each.attempt)
                        .first->second;
      record.retry = std::exchange(latest, each.attempt) != each.attempt || record.retry;
    }
  }
}

}  // namespace

Artifacts::Artifacts(const config::Table& table, const FetchEnv& env, std::vector<std::string> usual_globs)
    : globs_(table.has("artifacts") ? table.texts("artifacts") : std::move(usual_globs)),
      variant_(table.pattern("variant")),
      limits_(env.limits),
      wait_for_room_(env.wait_for_room) {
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
  } catch (const InputError& error) {
    return {.warnings = {error.what()}, .complete = false, .unread = error.what()};
  }
}

size_t Artifacts::read_into(Build& build, const std::vector<Artifact>& artifacts, const std::stop_token& stop) const {
  FetchedArtifacts fetched = fetch_artifacts(artifacts, build.is_last_try, wait_for_room_, stop);
  Report& report = build.run.report;
  report = {.warnings = std::move(fetched.faults), .complete = fetched.arrived.size() == artifacts.size()};
  report.unread = report.warnings.empty() ? "" : report.warnings.front();
  std::vector<formats::JobTarget> origins;
  for (const Artifact* artifact : fetched.arrived) {
    append_report(report, read(artifact->name, fetched.bodies.take(stop)));
    origins.resize(report.targets.size(), {.job = artifact->job, .attempt = artifact->attempt});
    if (count_cases(report) > limits_.tests) {
      throw OverLimit(
          fmt::format("build {}: has more than {} (limits.tests)", build.run.id, count_of(limits_.tests, "test")));
    }
  }
  if (!has_results(report) && fetched.unavailable) {
    throw UnavailableError(*fetched.unavailable);
  }
  if (!has_results(report) && !report.complete && !report.warnings.empty() && build.ending == Ending::passed) {
    throw InputError(fmt::format("build {}: {}", build.run.id, report.warnings.front()));
  }
  for (size_t i = 0; i < origins.size(); ++i) {
    origins[i].target = &report.targets[i];
  }
  if (!variant_) {
    split_jobs_into_variants(origins, build);
  }
  mark_retries(origins);
  return fetched.expired;
}

}  // namespace regressbot::fetchers
