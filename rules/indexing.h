#pragma once

#include <map>
#include <span>

#include "config/config.h"
#include "core/model/catalog.h"
#include "core/model/report.h"
#include "core/model/results.h"
#include "core/model/run_info.h"

// From reports, which have names and repeats, to results, which have one id each.
namespace regressbot::rules {

// Throws InputError if the run has more than the limit, or nothing to judge. That is NoResults if its report is whole.
void require_results(const Run& run, const Limits& limits);

// A test or target that takes over the history of another, as when a name turns out to stand for two environments.
struct Heir {
  TestId id = no_test;
  TestId former = no_test;
};

// Where a target came from, as in Target.
struct Origin {
  TestId former_variant = no_test;
  bool is_guessed = false;
  std::vector<std::string> places;
};

struct IndexedRun {
  RunInfo info;  // without a key
  RunResults results;
  std::vector<Heir> heirs;
  std::map<StreamId, std::string> breakages;  // of variants that gave no results

  // `renumber` uses these up, as they mean something only beside a source's history.
  std::map<TestId, Origin> origins;  // by target
  std::vector<SilentFile> silent_files;
  std::string stated_variant;
};

// Sorts the results and notes by id, and keeps each test's first note.
void put_in_order(RunResults& run);

// Each variant's share of the run, and last the run as `whole_source` has it.
std::map<StreamId, IndexedRun> split_by_stream(IndexedRun run, const Catalog& catalog);

// The way back, for indexing again under other rewrites.
Report report_of(const RunResults& results, const Catalog& catalog);

// Two parts of one run together.
RunResults merge_parts(const RunResults& first, const RunResults& second);

// A re-run laid over its run: what it ran again replaces the earlier result, and fail-then-pass is flaky.
RunResults amend_run(const RunResults& earlier, const RunResults& rerun);

// Fills in the counts, and marks the run selective if a target is incomplete.
void count_results(RunInfo& info, const RunResults& results, const Catalog& catalog);

// The same for the same results, in whichever order they were listed and whichever ids they have.
uint64_t digest_of(const RunResults& results, const Catalog& catalog);

// What database format 1 stored in its place, which holds only under the source's own ids.
uint64_t digest_by_ids(const RunResults& results);

}  // namespace regressbot::rules
