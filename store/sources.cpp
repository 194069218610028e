#include "store/sources.h"

#include "store/sqlite/connection.h"

namespace regressbot::store {

SourceState Sources::state(const std::string& source) const {
  Query row = connection_.query(
      "SELECT cursor, first_poll_at, last_poll_at, last_success_at, error, summary_is_due FROM sources WHERE name = ?",
      source);
  if (!row.next()) {
    return {};
  }
  return {.cursor = row.text(0),
          .first_poll_at = row.optional_time(1),
          .last_poll_at = row.optional_time(2),
          .last_success_at = row.optional_time(3),
          .error = row.text(4),
          .summary_is_due = row.integer(5) != 0};
}

void Sources::save_cursor(const std::string& source, const std::string& cursor) {
  connection_.execute("INSERT INTO sources (name, cursor) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET cursor = ?2",
                      source, cursor);
}

void Sources::record_poll(const std::string& source, TimePoint now, const std::string& error) {
  connection_.execute(
      "INSERT INTO sources (name, first_poll_at, last_poll_at, last_success_at, error) VALUES (?1, ?2, ?2, ?3, ?4) "
      "ON CONFLICT DO UPDATE SET first_poll_at = coalesce(first_poll_at, ?2), last_poll_at = ?2, "
      "last_success_at = coalesce(?3, last_success_at), error = ?4",
      source, now, error.empty() ? std::optional(now) : std::nullopt, error);
}

void Sources::set_summary_due(const std::string& source, bool is_due) {
  connection_.execute(
      "INSERT INTO sources (name, summary_is_due) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET summary_is_due = ?2",
      source, is_due);
}

}  // namespace regressbot::store
