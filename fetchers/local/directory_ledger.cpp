#include "fetchers/local/directory_ledger.h"

#include <fmt/core.h>

#include "core/text.h"

// A line a file, since a folder can hold years of runs and the cursor is read at every poll.
namespace regressbot::fetchers {
namespace {

constexpr std::string_view directory_cursor_mark = "files";

}  // namespace

std::string DirectoryLedger::to_cursor() const {
  std::string cursor =
      fmt::format("{} {} {:d}", directory_cursor_mark, newest_run.time_since_epoch().count(), has_backlog);
  for (const auto& [key, file] : files) {
    cursor += fmt::format("\n{} {} {} {:d}", key, file.signature, file.contents, file.is_open);
  }
  return cursor;
}

DirectoryLedger DirectoryLedger::from_cursor(const std::string& cursor) {
  DirectoryLedger ledger;
  for (const std::string_view line : split(cursor, '\n')) {
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.size() == 3 && words[0] == directory_cursor_mark) {
      ledger.newest_run = TimePoint(Duration(parse_integer(words[1]).value_or(0)));
      ledger.has_backlog = words[2] == "1";
    } else if (words.size() == 4) {
      ledger.files[std::string(words[0])] = {
          .signature = std::string(words[1]), .contents = std::string(words[2]), .is_open = words[3] == "1"};
    }
  }
  return ledger;
}

}  // namespace regressbot::fetchers
