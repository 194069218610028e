#include "store/mutes.h"

#include "store/sqlite/connection.h"

namespace regressbot::store {

std::vector<Mute> Mutes::in_force(TimePoint now) const {
  std::vector<Mute> mutes;
  Query row = connection_.query(
      "SELECT alert, glob, until, reason, set_by FROM mutes WHERE until > ? "
      "AND rowid IN (SELECT max(rowid) FROM mutes GROUP BY alert, glob) ORDER BY until",
      now);
  while (row.next()) {
    mutes.push_back({.alert = row.is_null(0) ? std::nullopt : std::optional(static_cast<AlertId>(row.integer(0))),
                     .glob = row.text(1),
                     .until = row.time(2),
                     .reason = row.text(3),
                     .by = row.text(4)});
  }
  return mutes;
}

void Mutes::add(const Mute& mute) {
  connection_.execute("INSERT INTO mutes VALUES (?, ?, ?, ?, ?)", mute.alert, mute.glob, mute.until, mute.reason,
                      mute.by);
}

bool Mutes::remove(const Mute& mute) {
  connection_.execute("DELETE FROM mutes WHERE alert IS ? AND glob = ?", mute.alert, mute.glob);
  return connection_.integer("SELECT changes()") > 0;
}

}  // namespace regressbot::store
