#include "daemon/judge/run_identity.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/errors.h"
#include "core/log.h"
#include "core/text.h"
#include "store/sources.h"

namespace regressbot::daemon {
namespace {

// A build this far back is not being run again by mistake.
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
    earlier = Earlier::different;
  }
  return earlier;
}

std::string id_in_count(const std::string& id, int64_t restarts) { return fmt::format("{}~{}", id, restarts + 1); }

// A re-run tests the same commit. Without commits, only a new build 1 shows that the count began again.
bool starts_a_new_count(const RunInfo& run, const RunInfo& known, Earlier earlier, size_t runs_since) {
  if (earlier == Earlier::none || !parse_integer(run.id)) {
    return false;
  }
  if (!run.commit.empty() && !known.commit.empty()) {
    return run.commit != known.commit && runs_since > 0;
  }
  return run.id == "1" && earlier == Earlier::different && runs_since >= runs_before_a_restart;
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
    size_t number = runs.count() + 1;
    while (runs.find(std::to_string(number))) {
      ++number;
    }
    return {std::to_string(number)};
  }
  std::optional<store::StoredRun> known = runs.find(info.id);
  if (!known) {
    return {info.id};
  }
  store::Sources sources(database);
  const store::SourceState state = sources.state(source);
  const bool is_same_commit = !info.commit.empty() && info.commit == known->info.commit;
  if (known->info.key < state.restarted_in && !is_same_commit && !run.historic) {
    const std::string id = id_in_count(info.id, state.restarts);
    if (known = runs.find(id); !known) {
      return {id};
    }
  }
  const Earlier earlier = earlier_report(run, runs.parts(known->info.key));
  const size_t runs_since = runs.count() - static_cast<size_t>(known->info.key);
  if (!run.amends && !run.historic && starts_a_new_count(info, known->info, earlier, runs_since)) {
    sources.note_restart(source, static_cast<RunKey>(runs.count() + 1));
    const std::string id = id_in_count(info.id, state.restarts + 1);
    logging::warning("{}: its build numbers have started again, so run {} is stored as {}", source, info.id, id);
    return {id};
  }
  if (earlier == Earlier::different && !run.amends) {
    throw InputError(fmt::format("source '{}' already has {}run '{}', with other results; a new run needs a new id",
                                 source, describe_part(run.part), known->info.id));
  }
  return {.id = known->info.id, .known = known, .is_repeat = earlier == Earlier::same};
}

}  // namespace regressbot::daemon
