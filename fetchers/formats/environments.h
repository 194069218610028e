#pragma once

#include <string>
#include <vector>

#include "core/model/report.h"

namespace regressbot::formats {

struct FileReport {
  std::string path;  // empty for the only file
  Report report;
};

// Works out what it means that several files of one run have the same tests:
// - a file that only runs another's failures again, or only copies its records, holds later tries;
// - folders, files or devices that have most of their tests in common are variants.
// Returns the reports, with such later files last.
std::vector<Report> tell_environments_apart(std::vector<FileReport> files);

// The variants that a report at this path may be of, as in `Target::places`.
std::vector<std::string> places_in(const std::string& path);

}  // namespace regressbot::formats
