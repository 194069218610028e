#pragma once

#include <span>
#include <string>
#include <vector>

#include "daemon/judge/source_history.h"
#include "rules/gate/gated_run.h"

namespace regressbot::daemon {

// Gathers a run's variants for the gate, each with the stretch of history that it is judged against.
class GatedStreams {
 public:
  // `run` is the run's key, which the timelines need not hold. `base` is a commit, and may be empty.
  GatedStreams(SourceHistory& history, store::Database& database, std::string source, RunKey run, std::string base)
      : history_(history), database_(database), source_(std::move(source)), run_(run), base_(std::move(base)) {}

  // Leaves out `whole_source`.
  void add(StreamId id, RunInfo run, RunResults results);

  // Where the source's runs come whole, adds the variants that this one lacks, without results.
  void add_usual_variants();

  // For a re-run of some tests: a failure of an earlier try stands unless its test ran again.
  void carry_failures(std::span<const BranchFailure> earlier);
  void carry_stored_failures();

  bool has_stream_of(TestId series) const;
  std::span<const rules::GatedStream> all() const { return streams_; }
  RunResults all_results() const;

 private:
  rules::GatedStream& find_or_add(StreamId id);
  std::span<const RunKey> runs_before(StreamId id, std::optional<RunKey> base);
  void carry_failure(TestId id, std::string error);

  SourceHistory& history_;
  store::Database& database_;
  std::string source_;
  RunKey run_;
  std::string base_;
  std::vector<rules::GatedStream> streams_;
};

}  // namespace regressbot::daemon
