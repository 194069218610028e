#include "store/saved_state.h"

#include "store/sqlite/connection.h"

namespace regressbot::store {

std::optional<std::string> SavedState::get(const std::string& key) const {
  Query row = connection_.query("SELECT value FROM saved_state WHERE scope = ? AND key = ?", scope_, key);
  return row.next() ? std::optional(row.text(0)) : std::nullopt;
}

std::map<std::string, std::string> SavedState::starting_with(const std::string& prefix) const {
  std::map<std::string, std::string> found;
  Query row =
      connection_.query("SELECT key, value FROM saved_state WHERE scope = ? AND key >= ? ORDER BY key", scope_, prefix);
  while (row.next() && row.blob(0).starts_with(prefix)) {
    found.emplace(row.text(0), row.text(1));
  }
  return found;
}

void SavedState::put(const std::string& key, const std::string& value) {
  connection_.execute("REPLACE INTO saved_state VALUES (?, ?, ?)", scope_, key, value);
}

void SavedState::remove(const std::string& key) {
  connection_.execute("DELETE FROM saved_state WHERE scope = ? AND key = ?", scope_, key);
}

}  // namespace regressbot::store
