#pragma once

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
std::string rewritten(const std::string& name, std::span<const config::Rewrite> rewrites);

// Adds new names to the catalog. A retry that passes makes a test flaky; of other repeats the worst counts.
// The report is used up on the way, to keep the peak of memory low.
RunResults index_report(Report report, Catalog& catalog, std::span<const config::Rewrite> rewrites);

// The way back, for indexing again under other rewrites.
Report report_of(const RunResults& results, const Catalog& catalog);

// Two parts of one run together.
RunResults merge_parts(const RunResults& first, const RunResults& second);

// A re-run laid over its run: what it ran again replaces the earlier result, and fail-then-pass is flaky.
RunResults amend_run(const RunResults& earlier, const RunResults& rerun);

// The run's facts without its key, its time and its counts. Call before the report is used up.
RunInfo describe_run(const Run& run);

// Fills in the counts, and marks the run selective if a target is incomplete.
void count_results(RunInfo& info, const RunResults& results, const Catalog& catalog);

// The same for the same results, in whichever order they were listed.
uint64_t digest_of(const RunResults& results);

}  // namespace regressbot::rules
