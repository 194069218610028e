#include "store/runs.h"

#include <algorithm>

#include "store/sqlite/connection.h"

namespace regressbot::store {
namespace {

std::string select_runs(std::string_view condition) {
  return std::string(
             "SELECT run, id, time, commit_id, branch, url, selective, breakage, lost_parts, tests, failed, skipped, "
             "stage, arrived_at, time_is_guess FROM runs WHERE source = ? AND ")
      .append(condition);
}

std::optional<StoredRun> next_run(Query& row) {
  if (!row.next()) {
    return std::nullopt;
  }
  return StoredRun{.info = {.key = static_cast<RunKey>(row.integer(0)),
                            .id = row.text(1),
                            .time = row.time(2),
                            .commit = row.text(3),
                            .branch = row.text(4),
                            .url = row.text(5),
                            .selective = row.integer(6) != 0,
                            .breakage = row.text(7),
                            .lost_parts = static_cast<int>(row.integer(8)),
                            .tests = static_cast<int>(row.integer(9)),
                            .failed = static_cast<int>(row.integer(10)),
                            .skipped = static_cast<int>(row.integer(11))},
                   .stage = static_cast<Stage>(row.integer(12)),
                   .arrived_at = row.time(13),
                   .time_is_guess = row.integer(14) != 0};
}

}  // namespace

Runs::Runs(Database& database, std::string source) : connection_(database.connection()), source_(std::move(source)) {}

std::optional<StoredRun> Runs::find(RunKey key) const {
  Query row = connection_.query(select_runs("run = ?"), source_, key);
  return next_run(row);
}

std::optional<StoredRun> Runs::find(const std::string& id) const {
  Query row = connection_.query(select_runs("id = ?"), source_, id);
  return next_run(row);
}

std::vector<RunKey> Runs::timeline() const {
  std::vector<RunKey> keys;
  Query row = connection_.query("SELECT run FROM runs WHERE source = ? AND stage = ? ORDER BY time, run", source_,
                                Stage::judged);
  while (row.next()) {
    keys.push_back(static_cast<RunKey>(row.integer(0)));
  }
  return keys;
}

std::vector<StoredRun> Runs::newest(size_t count, Stage stage) const {
  std::vector<StoredRun> runs;
  Query row = connection_.query(select_runs("stage = ? ORDER BY time DESC, run DESC LIMIT ?"), source_, stage,
                                std::min<size_t>(count, INT64_MAX));
  while (std::optional<StoredRun> run = next_run(row)) {
    runs.push_back(std::move(*run));
  }
  return runs;
}

std::vector<TimePoint> Runs::newest_times(size_t count) const {
  std::vector<TimePoint> times;
  Query row = connection_.query("SELECT time FROM runs WHERE source = ? AND stage = ? ORDER BY time DESC LIMIT ?",
                                source_, Stage::judged, count);
  while (row.next()) {
    times.push_back(row.time(0));
  }
  return times;
}

size_t Runs::count() const { return connection_.integer("SELECT max(run) FROM runs WHERE source = ?", source_); }

void Runs::put(StoredRun& run) {
  RunInfo& info = run.info;
  if (info.key == RunKey::none) {
    info.key = static_cast<RunKey>(count() + 1);
  }
  connection_.execute("REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", source_, info.key,
                      info.id, info.time, info.commit, info.branch, info.url, info.selective, info.breakage,
                      info.lost_parts, info.tests, info.failed, info.skipped, run.stage, run.arrived_at,
                      run.time_is_guess);
}

std::vector<Part> Runs::parts(RunKey key) const {
  std::vector<Part> parts;
  Query row = connection_.query("SELECT name, digest FROM parts WHERE source = ? AND run = ?", source_, key);
  while (row.next()) {
    parts.push_back({row.text(0), static_cast<uint64_t>(row.integer(1))});
  }
  return parts;
}

void Runs::add_part(RunKey key, const Part& part) {
  connection_.execute("REPLACE INTO parts VALUES (?, ?, ?, ?)", source_, key, part.name, part.digest);
}

}  // namespace regressbot::store
