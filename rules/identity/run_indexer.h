#pragma once

#include <map>
#include <span>

#include "rules/identity/repeats.h"
#include "rules/indexing.h"

namespace regressbot::rules {

// Numbers a run's tests, a target at a time, and adds new names to the catalog. Tries of one test become one result.
// Namesakes become "name", "name (2)" and so on.
class RunIndexer {
 public:
  // `variant` is as in Run. The catalog and the source must outlive it.
  RunIndexer(Catalog& catalog, const config::Source& source, std::string variant)
      : catalog_(catalog), source_(source), stated_variant_(std::move(variant)), first_new_id_(catalog.next_id()) {}

  void add(const Target& target);

  // Adds the targets of the run's report, which is used up on the way to keep the peak of memory low.
  IndexedRun finish(Run& run) &&;

 private:
  struct Named {
    TestId id = no_test;
    bool lost_an_object_id = false;
  };

  Named name_test(TestId target, const std::string& name);
  TestId name_target(const std::string& variant, const Target& target);
  bool put_if_first(const Result& result);
  void add_case(const Case& record, TestId target, const Target& suite);
  void note_heir(TestId heir, TestId former);
  std::vector<Namesakes> take_repeated();
  void put_namesakes(Namesakes tests);

  Catalog& catalog_;
  const config::Source& source_;
  std::string stated_variant_;
  TestId first_new_id_;
  IndexedRun indexed_;
  IdMap<uint32_t> places_;  // in the results, from 1
  IdMap<uint32_t> files_;   // as in RepeatedRecord
  std::vector<Suite> suites_;
  std::vector<size_t> suite_starts_;     // in the results
  std::map<TestId, Namesakes> repeats_;  // all but the first record of each name
  std::map<TestId, TestId> formers_;     // by heir
};

inline IndexedRun index_run(Run& run, Catalog& catalog, const config::Source& source) {
  return RunIndexer(catalog, source, run.variant).finish(run);
}

}  // namespace regressbot::rules
