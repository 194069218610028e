#pragma once

#include <map>
#include <string>

#include "core/time.h"

namespace regressbot::fetchers {

// The cursor of a `directory` source. It holds only files that are still there.
struct DirectoryLedger {
  struct Entry {
    std::string signature;  // of the version that was dealt with
    std::string contents;   // fingerprint of the version that was taken; empty if none was
    bool is_open = false;   // what was taken was part of a report, so a later version may add to it
  };

  std::map<std::string, Entry> files;  // by the fingerprints of their names
  TimePoint newest_run;
  bool has_backlog = true;  // the first poll has not been finished

  std::string to_cursor() const;
  static DirectoryLedger from_cursor(const std::string& cursor);
};

}  // namespace regressbot::fetchers
