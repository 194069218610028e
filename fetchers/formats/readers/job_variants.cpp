#include "fetchers/formats/readers/job_variants.h"

#include <algorithm>
#include <map>
#include <optional>

#include "core/crypto.h"
#include "core/pattern.h"
#include "fetchers/formats/names.h"

namespace regressbot::formats {
namespace {

// Shards may all list a set-up case, while two environments repeat half of their records.
constexpr double most_repeats_among_shards = 0.2;

// "e2e-2-of-8-ubuntu-22.04" has its shard in the fourth number from the end.
constexpr int numbers_tried_as_shard = 4;

// The hashes of the tests that each job ran, sorted.
using TestsByJob = std::map<std::string, std::vector<uint64_t>>;

std::string without_loose_separators(std::string name) {
  static const Pattern empty_brackets(R"(\(\s*\)|\[\s*\])");
  static const Pattern doubled(R"(([-_ ,.])[-_ ,.#]+)");
  static const Pattern around_slash(R"([-_ ,.#]*/[-_ ,.#/]*)");
  static const Pattern at_ends(R"(^[-_ ,.#/]+|[-_ ,.#/]+$)");
  name = doubled.replace_all(empty_brackets.replace_all(std::move(name), ""), R"(\1)");
  return at_ends.replace_all(around_slash.replace_all(std::move(name), "/"), "");
}

// Without what says "shard" in words, and without commits and run ids, which would make a new variant in every build.
std::string lasting_job_name(const std::string& job) {
  static const Pattern shard(
      R"((?i)(^|[^a-z])(?:shard|split|chunk|partition|part|batch|slice|attempt)[-_ #=:']*\d+(?:[-_ ]*(?:of|/)[-_ ]*\d+)?'?)");
  static const Pattern run_id(R"((^|[^[:alnum:]])(?:\d{7,}(?:[-_.]\d\b)?|[0-9a-f]{7,}\b))");
  const std::string lasting = run_id.replace_all(shard.replace_all(stable_name(job), R"(\1)"), R"(\1)");
  return lasting == job ? job : without_loose_separators(lasting);
}

// Nothing if the name has too few numbers. The last is number 0.
std::optional<std::string> without_number(const std::string& name, int from_end) {
  constexpr const char* digits = "0123456789";
  size_t start = name.size();
  size_t last = 0;
  for (int i = 0; i <= from_end; ++i) {
    last = start == 0 ? std::string::npos : name.find_last_of(digits, start - 1);
    if (last == std::string::npos) {
      return std::nullopt;
    }
    start = name.find_last_not_of(digits, last) + 1;
  }
  return without_loose_separators(name.substr(0, start) + name.substr(last + 1));
}

void sort_and_deduplicate(std::vector<uint64_t>& tests) {
  std::ranges::sort(tests);
  tests.erase(std::ranges::unique(tests).begin(), tests.end());
}

// Skipped tests do not count, as some runners list every test of the other shards as skipped.
TestsByJob tests_by_job(std::span<const JobTarget> targets, std::span<const std::string> jobs) {
  TestsByJob tests;
  for (size_t i = 0; i < targets.size(); ++i) {
    if (follows_a_failure(jobs[i])) {
      continue;
    }
    const Target& target = *targets[i].target;
    const uint64_t parent = target_hash(target) ^ targets[i].attempt;
    std::vector<uint64_t>& of_job = tests[jobs[i]];
    for (const Case& record : target.cases) {
      if (record.status != Status::skipped) {
        of_job.push_back(test_hash(parent, record));
      }
    }
  }
  for (auto& [job, of_job] : tests) {
    sort_and_deduplicate(of_job);
  }
  return tests;
}

bool are_shards(const std::vector<std::string>& jobs, const TestsByJob& tests) {
  std::vector<uint64_t> all;
  for (const std::string& job : jobs) {
    std::ranges::copy(tests.at(job), std::back_inserter(all));
  }
  const auto records = static_cast<double>(all.size());
  sort_and_deduplicate(all);
  return jobs.size() > 1 && records - static_cast<double>(all.size()) <= most_repeats_among_shards * records;
}

// Drops one number from the names of jobs that differ only in it and run different tests: "linux-1" and "linux-2".
// Returns whether any name changed.
bool join_shards(std::vector<std::string>& jobs, int from_end, const TestsByJob& tests,
                 const std::set<std::string>& known) {
  std::map<std::string, std::vector<std::string>> families;
  for (const auto& [job, of_job] : tests) {
    if (const std::optional<std::string> family = without_number(job, from_end); family && !known.contains(job)) {
      families[*family].push_back(job);
    }
  }
  std::map<std::string, std::string> joined;
  for (const auto& [family, members] : families) {
    if (are_shards(members, tests) || (members.size() == 1 && known.contains(family))) {
      for (const std::string& member : members) {
        joined[member] = family;
      }
    }
  }
  for (std::string& job : jobs) {
    if (const auto family = joined.find(job); family != joined.end()) {
      job = family->second;
    }
  }
  return !joined.empty();
}

// A few common names are namesakes, or a set-up case that each job lists.
std::set<std::string> jobs_that_share_most_tests(const TestsByJob& tests) {
  std::vector<uint64_t> all;
  for (const auto& [job, of_job] : tests) {
    std::ranges::copy(of_job, std::back_inserter(all));
  }
  std::ranges::sort(all);
  const auto is_shared = [&](uint64_t test) { return std::ranges::equal_range(all, test).size() > 1; };
  std::set<std::string> sharing;
  for (const auto& [job, of_job] : tests) {
    if (!of_job.empty() && 2 * std::ranges::count_if(of_job, is_shared) >= std::ssize(of_job)) {
      sharing.insert(job);
    }
  }
  return sharing;
}

}  // namespace

uint64_t target_hash(const Target& target) { return stable_hash(target.name) ^ (3 * stable_hash(target.variant)); }

uint64_t test_hash(uint64_t target, const Case& record) { return 5 * target + stable_hash(record.name); }

bool follows_a_failure(const std::string& job) {
  static const Pattern words(R"((?i)(^|[^a-z])(retry|retries|re-?runs?|failed|failures?)($|[^a-z]))");
  return words.found_in(job);
}

std::vector<std::string> find_job_variants(std::span<const JobTarget> targets, const std::set<std::string>& known) {
  std::vector<std::string> jobs(targets.size());
  if (known.empty() &&
      std::ranges::all_of(targets, [&](const JobTarget& each) { return each.job == targets[0].job; })) {
    return jobs;
  }
  for (size_t i = 0; i < targets.size(); ++i) {
    jobs[i] = i > 0 && targets[i].job == targets[i - 1].job ? jobs[i - 1] : lasting_job_name(targets[i].job);
  }
  TestsByJob tests = tests_by_job(targets, jobs);
  for (int from_end = 0; from_end < numbers_tried_as_shard; ++from_end) {
    if (join_shards(jobs, from_end, tests, known)) {
      tests = tests_by_job(targets, jobs);
    }
  }
  const std::set<std::string> sharing = jobs_that_share_most_tests(tests);
  for (std::string& job : jobs) {
    if (!sharing.contains(job) && !known.contains(job)) {
      job.clear();
    }
  }
  return jobs;
}

std::vector<std::string> possible_variants_of(const std::string& job) {
  std::vector<std::string> names{lasting_job_name(job)};
  for (int from_end = 0; from_end < numbers_tried_as_shard; ++from_end) {
    if (std::optional<std::string> name = without_number(names.front(), from_end)) {
      names.push_back(std::move(*name));
    }
  }
  return names;
}

void add_job_variant(Target& target, const std::string& variant) {
  if (!variant.empty()) {
    target.former_variant = target.former_variant.value_or(target.variant);
    target.variant = join_variants(variant, target.variant);
  }
}

}  // namespace regressbot::formats
