#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/alert.h"

namespace regressbot {

// The name under which the bot itself puts a test in quarantine, or takes it out.
inline constexpr std::string_view by_the_bot = "auto";

// One stay in quarantine. A person's is for every test that fits a glob, and excuses any failure. The bot's is for one
// flaky test, and excuses only the errors that it has flaked with.
struct QuarantineEntry {
  int64_t id = 0;  // 0 until it is stored
  std::string source;
  std::string by;
  std::string reason;
  TimePoint since;
  std::optional<TimePoint> until;

  // Of a person's entry.
  std::string glob;
  std::set<std::string> exceptions;  // globs that were taken out of it since

  // Of the bot's.
  Subject subject;
  std::set<std::string> errors;    // as `failure_signature` gives them
  int clean_runs = 0;              // in a row, on any branch
  int clean_runs_needed = 0;       // to leave
  int failures_of_a_break = 0;     // so many in a row are more than its flaking explains
  RunKey last_run = RunKey::none;  // the latest run of the source's own branch that was counted

  // Set once it is taken out. Passing `until` sets none of them.
  std::optional<TimePoint> left_at;
  std::string left_by;
  std::string left_reason;

  bool is_automatic() const { return glob.empty(); }
  bool covers(const Subject& test) const;

  // Nothing while it is in force.
  std::optional<TimePoint> ended_by(TimePoint now) const;
  bool is_in_force(TimePoint now) const { return !ended_by(now); }

  // Its glob, or its test's name.
  std::string name() const { return is_automatic() ? name_of(subject) : glob; }
};

// A sentence on when, by whom and why it began or, once it has, ended.
std::string describe_quarantine(const QuarantineEntry& entry, TimePoint now);

}  // namespace regressbot
