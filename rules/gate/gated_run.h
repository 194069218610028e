#pragma once

#include <span>
#include <string>
#include <vector>

#include "config/config.h"
#include "core/model/branch_run.h"
#include "rules/gate/branch_flakes.h"
#include "rules/gate/quarantine.h"
#include "rules/history.h"

namespace regressbot::rules {

// One variant's share of a run, and the history that it is judged against.
struct GatedStream {
  StreamId id = whole_source;
  RunInfo run;
  RunResults results;
  History& history;
  const Memory& memory;
  std::span<const RunKey>
      earlier;  // the source's runs up to the change's base if it has that, else all before this one
  bool ends_at_base = false;
};

// All that the gate may look at.
struct GatedRun {
  const config::Source& source;
  const ObserveSettings& settings;
  const GateOptions& options;
  const TestNumbers& numbers;
  const Quarantine& quarantine;  // without the flaky tests, if they are not to be excused
  const RunInfo& run;
  std::span<const GatedStream> streams;
  std::span<const Alert> troubles;  // other than failures, that the rules found in it
  bool is_own_branch = false;

  // The rest is for other branches. Runs are newest first.
  std::string base;
  std::span<const BranchRun> at_base;      // of yet another branch, where the change is stacked on one
  std::span<const BranchRun> same_branch;  // its earlier runs
  std::span<const BranchFlake> flakes;     // on its commit

  const Catalog& catalog() const { return numbers.catalog(); }
};

}  // namespace regressbot::rules
