#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/run_info.h"
#include "store/database.h"

namespace regressbot::store {

// The numbers are stored.
enum class Stage : uint8_t {
  waiting = 0,  // for more parts
  judged = 1,
  dropped = 2,  // retention took its results; it is still known, so that it is not taken in again
};

struct StoredRun {
  RunInfo info;
  Stage stage = Stage::waiting;
  TimePoint arrived_at;        // of its latest part
  bool time_is_guess = false;  // it was dated in the future
};

struct Part {
  std::string name;
  uint64_t digest = 0;
};

// One source's runs, without their results. "In order" is by time, then by arrival.
class Runs {
 public:
  Runs(Database& database, std::string source);

  std::optional<StoredRun> find(RunKey key) const;
  std::optional<StoredRun> find(const std::string& id) const;

  // The judged runs in order, oldest first.
  std::vector<RunKey> timeline() const;

  // The last runs in order at that stage, newest first.
  std::vector<StoredRun> newest(size_t count, Stage stage = Stage::judged) const;

  std::vector<TimePoint> newest_times(size_t count) const;

  // How many runs have ever arrived.
  size_t count() const;

  // Adds the run, giving it the next key if it has none, or overwrites it.
  void put(StoredRun& run);

  std::vector<Part> parts(RunKey key) const;
  void add_part(RunKey key, const Part& part);

 private:
  Connection& connection_;
  std::string source_;
};

}  // namespace regressbot::store
