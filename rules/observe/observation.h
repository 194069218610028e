#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "config/config.h"
#include "core/model/catalog.h"
#include "rules/history.h"
#include "rules/observe/memory.h"

namespace regressbot::rules {

// The few settings that shape a stream's Memory. They are the loosest that any of its tests has.
struct ObserveSettings {
  bool partial = false;
  int outage_tests = 0;
  double outage_share = 0;
  double min_ratio = 1;
  double min_delta = 0;
  double benchmark_min_delta = 0;
  double least_budget = INFINITY;  // picks the tests that the rules look at, and shapes no memory
  std::span<const config::Rewrite> rewrites;

  double min_delta_for(bool benchmark) const { return benchmark ? benchmark_min_delta : min_delta; }

  // Whether so many of a run's tests failing at once points to the machines, and not to the tests.
  bool is_outage(size_t failed, size_t tests) const {
    return std::cmp_greater_equal(failed, outage_tests) &&
           static_cast<double>(failed) >= outage_share * static_cast<double>(tests);
  }

  static ObserveSettings of(const config::Source& source, const config::Rulebook& rulebook);

  // Saved state is good only for the same stamp. It covers these settings and the version of the method.
  std::string stamp() const;
};

struct Rename {
  TestId from = no_test;
  TestId to = no_test;
};

struct LostShard {
  TestId target = no_test;
  uint16_t shard = 0;
  int tests = 0;
};

struct Suspect {
  TestId id = no_test;
  bool of_creep = false;  // else of a step
};

enum class Outage : uint8_t { none, begins, repeats };

// What stands out in one run: the short lists that the rules work from, each in order of id.
struct Observation {
  Outage outage = Outage::none;
  int usual_tests = 0;          // counted only for an outage
  int lacking_tests = 0;        // counted only if a file could not be read
  std::optional<Rename> churn;  // two names of one test, if its name has changed in each of the last few runs
  std::vector<TestId> failing;
  std::vector<TestId> flipped;
  std::vector<TestId> skipped;
  std::vector<TestId> absent;
  std::vector<Rename> renames;
  std::vector<LostShard> lost_shards;
  std::vector<Suspect> suspects;
  Pace pace;
};

// One stream's share of a run, with what is needed to read it.
struct ObservedRun {
  const ObserveSettings& settings;
  const Catalog& catalog;
  const RunInfo& run;
  std::span<const Result> results;
  bool may_be_outage = true;  // false for a run that no other will follow
};

// Adds the next run to the memory. It knows nothing of findings, so doing it again from the first run gives the same.
Observation observe(Memory& memory, const ObservedRun& observed);

}  // namespace regressbot::rules
