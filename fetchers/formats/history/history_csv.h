#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/limits.h"
#include "core/model/report.h"

namespace regressbot::formats {

// Whether the file starts with the header of a history CSV, or is named like one. False for anything unreadable.
bool is_history_csv(const std::filesystem::path& file);

// Many runs in one table; docs/rules.md has the columns. Errors are InputErrors that give file, line and cause.
class HistoryCsv {
 public:
  // "-" is standard input. The file may be as large as `limits.unpacked_size`.
  HistoryCsv(const std::filesystem::path& file, const Limits& limits);
  HistoryCsv(std::string bytes, std::string name, const Limits& limits);
  ~HistoryCsv();

  // The number of runs.
  size_t size() const;

  // The runs, oldest first. `spare` may be the targets of a run that it gave earlier, unchanged: their memory is used
  // again, which saves allocating and freeing each test's name.
  std::optional<Run> next(std::vector<Target> spare = {});

  // Makes `next` start again.
  void rewind();

 private:
  class Reader;
  std::unique_ptr<Reader> reader_;
};

}  // namespace regressbot::formats
