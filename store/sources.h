#pragma once

#include <optional>
#include <string>

#include "store/database.h"

namespace regressbot::store {

struct SourceState {
  std::string cursor;
  std::optional<TimePoint> first_poll_at;
  std::optional<TimePoint> last_poll_at;
  std::optional<TimePoint> last_success_at;
  std::string error;            // of the last poll; empty if it succeeded
  bool summary_is_due = false;  // a backlog was taken in and has not been told yet
};

// Where each source's polling stands.
class Sources {
 public:
  explicit Sources(Database& database) : connection_(database.connection()) {}

  SourceState state(const std::string& source) const;

  void save_cursor(const std::string& source, const std::string& cursor);
  void record_poll(const std::string& source, TimePoint now, const std::string& error);
  void set_summary_due(const std::string& source, bool is_due);

 private:
  Connection& connection_;
};

}  // namespace regressbot::store
