#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/time.h"

namespace regressbot {

// Numbers a source's runs from 1 in the order of their arrival, which need not be the order of their times.
enum class RunKey : uint32_t { none = 0 };

// What is known of a run in one stream, apart from its results. Its key and id are the same in every stream.
struct RunInfo {
  RunKey key = RunKey::none;
  std::string id;
  TimePoint time;
  std::string commit;
  std::string branch;
  std::string url;
  bool selective = false;  // targets that it lacks are not missing
  std::string breakage;    // why CI failed without giving results
  std::string unread;      // as in Report
  int lost_parts = 0;
  int tests = 0;
  int failed = 0;
  int skipped = 0;

  bool operator==(const RunInfo&) const = default;
};

// The order of a stream's runs: by time, then by arrival.
inline bool comes_before(const RunInfo& a, const RunInfo& b) {
  return a.time != b.time ? a.time < b.time : a.key < b.key;
}

// Shared, because a million findings can name the same run. Null where there is no such run.
using RunRef = std::shared_ptr<const RunInfo>;

}  // namespace regressbot
