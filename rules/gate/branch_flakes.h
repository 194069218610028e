#pragma once

#include <span>
#include <vector>

#include "core/model/branch_run.h"
#include "core/model/catalog.h"
#include "rules/gate/quarantine.h"
#include "rules/observe/observation.h"

// What the runs of other branches teach about flaky tests.
namespace regressbot::rules {

// The numbers in `BranchRun::passed`. A test that the source has goes by its id. One that only branches have goes by a
// hash of its names, which lies above every id.
class TestNumbers {
 public:
  // Ids from `first_unstored` on were given only for the run at hand.
  TestNumbers(const Catalog& catalog, TestId first_unstored) : catalog_(catalog), first_unstored_(first_unstored) {}

  const Catalog& catalog() const { return catalog_; }
  uint64_t of(TestId id) const;

  // Under either number, as the source may have gained the test since that run.
  bool has_passed(const BranchRun& run, const Subject& test) const;

 private:
  const Catalog& catalog_;
  TestId first_unstored_;
};

// Fills in the run's failures and passes.
void record_results(BranchRun& run, const RunResults& results, const TestNumbers& numbers,
                    const ObserveSettings& settings);

// The tests that, with this run, have both failed and passed on its commit. `same_commit` are the earlier runs of it.
std::vector<BranchFlake> find_flakes(const BranchRun& run, std::span<const BranchRun> same_commit,
                                     const TestNumbers& numbers);

// Puts a test in quarantine once it has flaked on two branches. One branch may itself have made it flaky.
// `flakes` are all of that test's, oldest first.
void learn_from_flakes(Quarantine& quarantine, std::span<const BranchFlake> flakes);

// Counts the run towards the clean runs of the flaky tests. A failure with a new error may be the branch's own doing,
// and counts for nothing.
void count_branch_run(Quarantine& quarantine, const BranchRun& run, const TestNumbers& numbers);

}  // namespace regressbot::rules
