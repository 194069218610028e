#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace regressbot::formats {

enum class Column : size_t {
  run,
  test,
  status,
  variant,
  target,
  shard,
  seconds,
  time,
  commit,
  cached,
  complete,
  message,
  url,
  benchmark,
  lost_parts,
};

inline constexpr std::array<std::string_view, 15> column_names{
    "run",    "test",   "status",   "variant", "target", "shard",     "seconds",   "time",
    "commit", "cached", "complete", "message", "url",    "benchmark", "lost_parts"};

// The header of a history CSV.
struct HistoryHeader {
  char separator = ',';
  size_t width = 0;
  size_t end = 0;                                  // where the rows start in the text
  std::array<size_t, column_names.size()> places;  // SIZE_MAX for a column that it lacks
};

// Finds the row that names `run`, `test` and `status`, below any title that a spreadsheet put above it.
// Throws InputError, without a place, if it names one of our columns twice.
std::optional<HistoryHeader> find_history_header(std::string_view text);

}  // namespace regressbot::formats
