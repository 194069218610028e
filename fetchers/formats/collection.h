#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fetchers/formats/report_builder.h"
#include "fetchers/formats/scan/archive.h"

namespace regressbot::formats {

// A report in a folder or archive.
struct FoundReport {
  std::string path;
  int64_t modified = 0;
  Document document;
};

// Opens a test.xml that a build event file names and that is not among the files given. Nothing if it is gone or stale.
using TestXmlOpener = std::function<std::optional<Entry>(const std::string& uri)>;

// Makes one report of a file, an archive, or the files of a folder.
class Collection {
 public:
  explicit Collection(ReadOptions options);

  // The input is this one file, so any fault in it is thrown. An archive in it is read as a folder is.
  void read_whole(Entry file);

  // Passes over a file that is no report; a broken one is named in a warning and makes the report incomplete.
  void add(Entry file);

  // For a file of the folder that could not be opened.
  void add_fault(const std::string& message);

  // Throws InputError if there was no report.
  Report finish(const TestXmlOpener& open_test_xml = {}) &&;

 private:
  void read(Entry file, int layers);
  void read_or_note(Entry file, int layers);
  ReadOptions options_for(const std::string& path) const;
  std::optional<Report> read_test_xml(const TestXmlOpener& open, const std::string& uri);

  ReadOptions options_;
  Tally tally_;
  std::vector<FoundReport> found_;
  std::set<std::string> folders_with_test_log_;
  std::vector<std::string> faults_;
  std::vector<SilentFile> silent_files_;
};

}  // namespace regressbot::formats
