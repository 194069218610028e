#include "daemon/judge/arrival/run_identity.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/errors.h"
#include "core/log.h"
#include "core/model/commit_range.h"
#include "core/text.h"
#include "daemon/judge/arrival/build_numbers.h"
#include "store/saved_state.h"
#include "store/sources.h"

namespace regressbot::daemon {
namespace {

// Without commits to go by, a counter has started again if one of its first numbers comes a second time, long after the
// first. Its very first builds may have broken before they could report.
constexpr int64_t highest_first_build = 3;
constexpr size_t runs_before_a_restart = 10;

enum class Earlier : uint8_t { none, same, different };

// Whether this part of the run has come before, and with the same results.
Earlier earlier_report(const PreparedRun& run, const std::vector<store::Part>& parts) {
  Earlier earlier = Earlier::none;
  for (const store::Part& part : parts) {
    if (part.name != run.part.name || part.variant != run.part.variant) {
      continue;
    }
    if (part.digest == run.part.digest || part.digest == rules::digest_by_ids(run.indexed.results)) {
      return Earlier::same;
    }
    earlier = part.digest == 0 ? earlier : Earlier::different;  // results may follow a report that had none
  }
  return earlier;
}

// Nothing if either run names none.
std::optional<bool> is_same_commit(const RunInfo& a, const RunInfo& b) {
  return a.commit.empty() || b.commit.empty() ? std::nullopt : std::optional(names_same_commit(a.commit, b.commit));
}

// For a report that differs from the one stored under its id. A re-run would have tested the same commit.
bool starts_a_new_count(const RunInfo& run, const RunInfo& known, size_t runs_since) {
  const std::optional<int64_t> number = build_number_of(run.id);
  if (!number || runs_since == 0) {
    return false;
  }
  const std::optional<bool> is_rerun = is_same_commit(run, known);
  return is_rerun ? !*is_rerun : *number <= highest_first_build && runs_since >= runs_before_a_restart;
}

// For a report whose id the count before a restart had: whether it belongs to that old run after all, as when it is
// sent again or comes from a variant that trails. `renumbered` is the run of that number in the new count, if any.
bool is_of_old_count(const PreparedRun& run, const store::StoredRun& old,
                     const std::optional<store::StoredRun>& renumbered, const store::Runs& runs) {
  if (const std::optional<bool> is_same = is_same_commit(run.indexed.info, old.info)) {
    return *is_same;
  }
  const Earlier earlier = earlier_report(run, runs.parts(old.info.key));
  if (renumbered) {
    return earlier == Earlier::same && !run.amends &&
           earlier_report(run, runs.parts(renumbered->info.key)) == Earlier::different;
  }
  const std::optional<int64_t> newest = build_number_of(runs.find(static_cast<RunKey>(runs.count())).value().info.id);
  const bool is_next_build = newest && build_number_of(run.indexed.info.id).value_or(0) - 1 <= *newest;
  return run.amends || (earlier != Earlier::different && !is_next_build);
}

// A run without an id gets the next free number. If its sender never got the reply and sends it again, it must get the
// same one, so the latest uploads are remembered, a line each: the number, a space and the key.
std::string number_for(const PreparedRun& run, const std::string& source, store::Database& database) {
  constexpr size_t uploads_remembered = 100;
  store::SavedState saved(database, "uploads");
  const std::string key = fmt::format("{:x}", stable_hash(run.upload_key));
  const std::string known = run.upload_key.empty() ? "" : saved.get(source).value_or("");
  std::vector<std::string> uploads;
  for (const std::string_view line : split(known, '\n')) {
    if (line.ends_with(" " + key)) {
      return std::string(line.substr(0, line.find(' ')));
    }
    uploads.emplace_back(line);
  }
  const store::Runs runs(database, source);
  size_t number = runs.count() + 1;
  while (runs.find(std::to_string(number))) {
    ++number;
  }
  if (!run.upload_key.empty()) {
    uploads.push_back(fmt::format("{} {}", number, key));
    saved.put(source, join(std::span(uploads).last(std::min(uploads.size(), uploads_remembered)), "\n"));
  }
  return std::to_string(number);
}

std::string describe_part(const store::Part& part) {
  return (part.name.empty() ? "" : fmt::format("part '{}' of ", part.name)) +
         (part.variant.empty() ? "" : fmt::format("variant '{}' of ", part.variant));
}

}  // namespace

RunIdentity identify_run(const PreparedRun& run, const std::string& source, store::Database& database) {
  const store::Runs runs(database, source);
  const RunInfo& info = run.indexed.info;
  if (info.id.empty()) {
    const std::string number = number_for(run, source, database);
    const std::optional<store::StoredRun> sent_before = runs.find(number);
    return {.id = number, .known = sent_before, .is_repeat = sent_before.has_value()};
  }
  std::optional<store::StoredRun> known = runs.find(info.id);
  if (!known) {
    return {info.id};
  }
  store::Sources sources(database);
  const store::SourceState state = sources.state(source);
  if (known->info.key < state.restarted_in && !run.historic) {
    const std::string id = id_after_restart(info.id, state.restarts);
    const std::optional<store::StoredRun> renumbered = runs.find(id);
    known = is_of_old_count(run, *known, renumbered, runs) ? known : renumbered;
    if (!known) {
      return {id};
    }
  }
  const Earlier earlier = earlier_report(run, runs.parts(known->info.key));
  const size_t runs_since = runs.count() - static_cast<size_t>(known->info.key);
  const bool conflicts = earlier == Earlier::different && !run.amends;
  if (conflicts && !run.historic && starts_a_new_count(info, known->info, runs_since)) {
    sources.note_restart(source, static_cast<RunKey>(runs.count() + 1));
    const std::string id = id_after_restart(info.id, state.restarts + 1);
    logging::warning("{}: its build numbers have started again, so run {} is stored as {}", source, info.id, id);
    return {id};
  }
  if (conflicts) {
    throw InputError(
        fmt::format("source '{}' already has {}run '{}', with other results; a new run needs a new id, and "
                    "each job of one run its own variant or part",
                    source, describe_part(run.part), known->info.id));
  }
  return {.id = known->info.id, .known = known, .is_repeat = earlier == Earlier::same};
}

}  // namespace regressbot::daemon
