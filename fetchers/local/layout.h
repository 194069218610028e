#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/time.h"

namespace re2 {
class RE2;
}

namespace regressbot::fetchers {

// A file, or a folder that is read whole, and what its place says of it.
struct LaidOutFile {
  std::filesystem::path path;
  std::string name;  // its path below the folder
  std::string run;   // "" if the layout has neither {run} nor {date}
  std::optional<TimePoint> date;
  std::string target;
  std::string variant;
};

// Where reports lie in a folder, such as "{date}/{target}.txt". It may have {run}, {date}, {target}, {variant} and `*`,
// none of which matches a slash. "." is the folder itself.
class Layout {
 public:
  // Throws InputError if the text is not a layout.
  explicit Layout(const std::string& text);

  // In natural order. Throws InputError if the folder cannot be listed.
  std::vector<LaidOutFile> find_in(const std::filesystem::path& folder) const;

  // Whether several files can belong to one run.
  bool splits_runs() const { return splits_runs_; }

 private:
  std::vector<std::shared_ptr<const re2::RE2>> levels_;
  bool splits_runs_ = false;
};

// Reads "2026-12-01" and "20261201", each with or without a time such as "T03-00-00" or "_0300". UTC.
std::optional<TimePoint> parse_date_in_name(const std::string& text);

}  // namespace regressbot::fetchers
