#pragma once

#include <span>

#include "core/model/catalog.h"
#include "core/model/results.h"

namespace regressbot::rules {

// Who is in one run, and what each target's status means once its tests are known.
class RunIndex {
 public:
  RunIndex(const Catalog& catalog, std::span<const Result> results);

  // A variant is present if any of its targets is.
  bool is_present(TestId id) const { return entries_[id].is_present; }
  bool has_tests(TestId target) const { return entries_[target].has_tests; }
  bool has_failed_test(TestId target) const { return entries_[target].has_failed_test; }
  bool has_passed_test(TestId target) const { return entries_[target].has_passed_test; }
  bool is_benchmark(TestId target) const { return entries_[target].is_benchmark; }

  // Whether a test that the target lacks is really not in it: it is complete, and it did not die on the way.
  bool lists_all(TestId target) const;

  // The status that a result is judged by. A target that failed only because one of its tests did counts as passed,
  // so that the failure is told once. The same goes for flaking.
  Status own_status(const Result& result) const;

 private:
  struct Entry {
    bool is_present : 1 = false;
    bool has_tests : 1 = false;
    bool has_failed_test : 1 = false;
    bool has_passed_test : 1 = false;
    bool has_flaky_test : 1 = false;
    bool has_failed : 1 = false;
    bool is_unfinished : 1 = false;
    bool is_benchmark : 1 = false;
  };

  IdMap<Entry> entries_;
};

}  // namespace regressbot::rules
