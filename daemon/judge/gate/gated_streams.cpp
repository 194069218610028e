#include "daemon/judge/gate/gated_streams.h"

#include <algorithm>

#include "rules/identity/names.h"
#include "rules/indexing.h"
#include "rules/observe/run_index.h"

namespace regressbot::daemon {

std::span<const RunKey> GatedStreams::runs_before(StreamId id, std::optional<RunKey> base) {
  const std::span<const RunKey> timeline = history_.stream(id).timeline();
  return {timeline.begin(), base ? std::ranges::find(timeline, *base) + 1 : std::ranges::find(timeline, run_)};
}

rules::GatedStream& GatedStreams::find_or_add(StreamId id) {
  if (const auto known = std::ranges::find(streams_, id, &rules::GatedStream::id); known != streams_.end()) {
    return *known;
  }
  StreamHistory& stream = history_.stream(id);
  const std::optional<RunKey> base = store::Runs(database_, source_, id).last_of_commit(base_);
  streams_.push_back({.id = id,
                      .history = stream,
                      .memory = stream.memory(),
                      .earlier = runs_before(id, base),
                      .ends_at_base = base.has_value()});
  return streams_.back();
}

void GatedStreams::add(StreamId id, RunInfo run, RunResults results) {
  if (id != whole_source) {
    rules::GatedStream& stream = find_or_add(id);
    stream.run = std::move(run);
    stream.results = std::move(results);
  }
}

void GatedStreams::add_usual_variants() {
  const store::Runs runs(database_, source_);
  const std::span<const RunKey> earlier = runs_before(whole_source, runs.last_of_commit(base_));
  const auto is_whole = [](const store::Part& part) { return part.name.empty() && part.variant.empty(); };
  if (earlier.empty() || !std::ranges::all_of(runs.parts(earlier.back()), is_whole)) {
    return;
  }
  for (const store::StoredRun& share : runs.in_all_streams(earlier.back())) {
    if (share.stream != whole_source) {
      find_or_add(share.stream);
    }
  }
}

// A runner lists a set-up only while it fails, so one that is absent has passed.
void GatedStreams::carry_failure(TestId id, std::string error) {
  const Catalog& catalog = history_.catalog();
  RunResults& results = find_or_add(catalog.variant_of(id)).results;
  const Subject subject = catalog.subject_of(id);
  if (!find_result(results.results, id).is_present() &&
      !(subject.test && rules::is_set_up_name(*subject.test, *subject.target))) {
    results.results.insert(std::ranges::lower_bound(results.results, id, {}, &Result::test),
                           {.test = id, .status = Status::failed});
    results.messages.insert(std::ranges::lower_bound(results.messages, id, {}, &Note::test), {id, std::move(error)});
  }
}

void GatedStreams::carry_failures(std::span<const BranchFailure> earlier) {
  Catalog& catalog = history_.catalog();
  for (const auto& [subject, error, passed_on_a_retry] : earlier) {
    if (!passed_on_a_retry) {
      const TestId target = catalog.find_or_add(catalog.find_or_add(no_test, subject.variant), *subject.target);
      carry_failure(subject.test ? catalog.find_or_add(target, *subject.test) : target, error);
    }
  }
}

void GatedStreams::carry_stored_failures() {
  for (const rules::GatedStream& stream : streams_) {
    const RunResults stored = store::Results(database_, source_, stream.id).load(run_);
    const rules::RunIndex index(history_.catalog(), stored.results);
    for (const Result& result : stored.results) {
      if (index.own_status(result) == Status::failed) {
        carry_failure(result.test, std::string(find_note(stored.messages, result.test)));
      }
    }
  }
}

bool GatedStreams::has_stream_of(TestId series) const {
  return std::ranges::count(streams_, history_.catalog().stream_of(series), &rules::GatedStream::id) > 0;
}

RunResults GatedStreams::all_results() const {
  RunResults all;
  for (const rules::GatedStream& stream : streams_) {
    std::ranges::copy(stream.results.results, std::back_inserter(all.results));
    std::ranges::copy(stream.results.messages, std::back_inserter(all.messages));
  }
  rules::put_in_order(all);
  return all;
}

}  // namespace regressbot::daemon
