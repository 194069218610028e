#pragma once

#include <optional>
#include <string>

#include "core/model/run_info.h"
#include "store/database.h"

namespace regressbot::store {

struct SourceState {
  std::string cursor;
  std::optional<TimePoint> first_poll_at;
  std::optional<TimePoint> last_poll_at;
  std::optional<TimePoint> last_success_at;
  std::string error;                   // of the last poll; empty if it succeeded
  bool summary_is_due = false;         // a backlog was taken in and has not been told yet
  TimePoint backlog_seen_at;           // when the latest run of that backlog came
  int64_t restarts = 0;                // how often its build counter has started again
  RunKey restarted_in = RunKey::none;  // the first run since the last of those
  int64_t names_kept = 0;              // how many names it had after retention last dropped some
};

// Where each source stands, apart from its runs.
class Sources {
 public:
  explicit Sources(Database& database) : connection_(database.connection()) {}

  SourceState state(const std::string& source) const;

  void save_cursor(const std::string& source, const std::string& cursor);
  void record_poll(const std::string& source, TimePoint now, const std::string& error);
  void note_backlog(const std::string& source, TimePoint now);
  void note_summary(const std::string& source);
  void note_restart(const std::string& source, RunKey first_run);
  void set_names_kept(const std::string& source, int64_t count);

 private:
  Connection& connection_;
};

}  // namespace regressbot::store
