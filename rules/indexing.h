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

// Throws InputError if the run has nothing to judge, or more than the limit.
void require_results(const Run& run, const Limits& limits);

// A rewrite that would leave nothing leaves the name as it is.
std::string rewritten(std::string_view name, std::span<const config::Rewrite> rewrites);

struct IndexedRun {
  RunInfo info;  // without a key
  RunResults results;
};

// Numbers a run's tests, a target at a time, and adds new names to the catalog. A retry that passes makes a test flaky;
// of other repeats the worst counts.
class RunIndexer {
 public:
  // `variant` is as in Run. The catalog and the rewrites must outlive it.
  RunIndexer(Catalog& catalog, std::span<const config::Rewrite> rewrites, std::string variant)
      : catalog_(catalog), rewrites_(rewrites), stated_variant_(std::move(variant)) {}

  void add(const Target& target);

  // Adds the targets of the run's report, which is used up on the way to keep the peak of memory low.
  IndexedRun finish(Run& run) &&;

 private:
  TestId id_of(TestId parent, const std::string& name);
  void put(const Result& result, bool is_retry, const std::string& message);

  Catalog& catalog_;
  std::span<const config::Rewrite> rewrites_;
  std::string stated_variant_;
  IdMap<uint32_t> places_;  // in `indexed_.results`, from 1
  RunResults indexed_;
};

inline IndexedRun index_run(Run& run, Catalog& catalog, std::span<const config::Rewrite> rewrites) {
  return RunIndexer(catalog, rewrites, run.variant).finish(run);
}

// The same results under the ids of another catalog, to which new names are added.
RunResults renumber(RunResults results, const Catalog& from, Catalog& to);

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
