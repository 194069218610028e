#include "fetchers/ci/artifacts.h"

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "core/text.h"
#include "core/utf8.h"
#include "fetchers/formats/copies.h"
#include "fetchers/formats/readers/job_variants.h"
#include "fetchers/polling.h"
#include "fetchers/web/downloads.h"

namespace regressbot::fetchers {
namespace {

// The 256 jobs of GitHub's largest matrix, for two workflows that take turns.
constexpr size_t most_job_candidates = 512;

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

// Some artifacts get a new name in every build, and some are uploaded only after a failure. As variants they would have
// no history, or never recover. So a name counts once it has come before or beside a known one, and has no failure.
void adopt_job_variants(std::span<const formats::JobTarget> targets, std::span<const std::string> variants,
                        Build& build) {
  std::map<std::string, bool> has_failure;
  for (size_t i = 0; i < targets.size(); ++i) {
    has_failure[variants[i]] |= status_of(*targets[i].target) == Status::failed;
  }
  has_failure.erase("");
  std::vector<std::string>& candidates = build.job_candidates;
  const bool are_lasting = std::ranges::any_of(has_failure, [&](const auto& job) {
    return build.job_variants.contains(job.first) || std::ranges::count(candidates, job.first) > 0;
  });
  for (const auto& [name, has_failed] : has_failure) {
    std::erase(candidates, name);
    if (build.is_first || (are_lasting && !has_failed)) {
      build.job_variants.insert(name);
    } else if (!build.job_variants.contains(name)) {
      candidates.push_back(name);
    }
  }
  if (candidates.size() > most_job_candidates) {
    candidates.erase(candidates.begin(), candidates.end() - most_job_candidates);
  }
}

struct JobResults {
  std::vector<Target*> targets;
  size_t cases = 0;
  std::set<std::pair<std::string, std::string>> failed;  // by target and name

  void add(Target& target) {
    targets.push_back(&target);
    cases += target.cases.size();
    if (target.stated_status == Status::failed) {
      failed.emplace(target.name, "");
    }
    for (const Case& record : target.cases) {
      if (record.status == Status::failed) {
        failed.emplace(target.name, record.name);
      }
    }
  }
};

// A job that is no variant yet may never report again. If it only repeats the failures of variants or of larger jobs,
// its targets are emptied.
void split_jobs_into_variants(std::span<const formats::JobTarget> targets, Build& build) {
  const std::vector<std::string> variants = formats::find_job_variants(targets, build.job_variants);
  adopt_job_variants(targets, variants, build);
  JobResults kept;
  std::map<std::string, JobResults> candidates;
  for (size_t i = 0; i < targets.size(); ++i) {
    if (build.job_variants.contains(variants[i])) {
      formats::add_job_variant(*targets[i].target, variants[i]);
      kept.add(*targets[i].target);
    } else if (!variants[i].empty()) {
      candidates[variants[i]].add(*targets[i].target);
    }
  }
  std::multimap<size_t, JobResults*, std::greater<>> largest_first;
  for (auto& [name, job] : candidates) {
    largest_first.emplace(job.cases, &job);
  }
  for (const auto& [cases, job] : largest_first) {
    if (!job->failed.empty() && std::ranges::includes(kept.failed, job->failed)) {
      std::ranges::for_each(job->targets, [](Target* target) { *target = {}; });
    }
    kept.failed.merge(job->failed);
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
  std::vector<Report> reports;
  size_t cases = 0;
  for (const Artifact* artifact : fetched.arrived) {
    cases += count_cases(reports.emplace_back(read(artifact->name, fetched.bodies.take(stop))));
    if (cases > limits_.tests) {
      throw OverLimit(
          fmt::format("build {}: has more than {} (limits.tests)", build.run.id, count_of(limits_.tests, "test")));
    }
  }
  formats::empty_copies(reports);
  std::vector<formats::JobTarget> origins;
  for (size_t i = 0; i < reports.size(); ++i) {
    append_report(report, std::move(reports[i]));
    origins.resize(report.targets.size(), {.job = fetched.arrived[i]->job, .attempt = fetched.arrived[i]->attempt});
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
  std::erase_if(report.targets, [](const Target& target) { return target.name.empty(); });
  return fetched.expired;
}

}  // namespace regressbot::fetchers
