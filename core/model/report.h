#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/model/status.h"
#include "core/runners/runner.h"
#include "core/time.h"

namespace regressbot {

// One record of a report, as the input lists it. Repeats of a name are merged only when a run is judged.
struct Case {
  std::string name;     // never empty
  std::string message;  // why it failed or was skipped
  std::optional<double> seconds;
  std::optional<int> shard;  // from 1
  Status status = Status::unknown;
  bool cached = false;
  bool retry = false;             // the format says that this is another try of the earlier record with this name
  bool expected_failure = false;  // of a skipped case: it ran, and failed as its author said it would
  bool ends_report = false;       // of a failed case: nothing follows it in its file, so the runner may have stopped
  std::string file;               // where the test is written, as the report gives it
  std::optional<int> line;        // in `file`, from 1
  std::optional<std::string> former_name;  // before a namesake was told apart; its history carries over

  bool operator==(const Case&) const = default;
};

// The rows that a result page shows, from its footer: "26 – 50 of 258".
struct ShownRows {
  size_t first = 0;
  size_t last = 0;
  size_t total = 0;

  bool operator==(const ShownRows&) const = default;
};

// What one name twice in a suite means. Under all but `stated`, one name in two suites of the same name is two tests.
enum class Repeats : uint8_t {
  stated,        // a retry where the case says so; otherwise the worst counts
  worst,         // the worst counts
  retries,       // each is another try
  guessed,       // tries if they fail and then pass, unless the suite repeats tests that never fail
  bare_retries,  // likewise, and a try that failed may be listed as if it had passed
  namesakes,     // two tests, as the runner never lists a retry
};

// A Bazel label, suite or package. A report may list the same one more than once.
struct Target {
  std::string name;
  std::string variant;
  std::vector<Case> cases;
  std::optional<Status> stated_status;  // only where the input gives the target a status of its own
  std::string message;                  // why it failed as a whole: a build error, a crash
  std::string url;                      // its own page, if it has one
  std::optional<double> seconds;        // used only if it has no cases
  bool cached = false;                  // likewise
  bool complete = true;                 // false: it has cases that are not listed
  bool benchmark = false;               // its times are per iteration, far below those of tests

  Repeats repeats = Repeats::stated;
  Runner runner = Runner::unknown;  // where the report shows it

  // Its variant before its environment was told apart. A history that is stored under that carries over.
  std::optional<std::string> former_variant;
  bool is_variant_guessed = false;  // from the names of files, which may be new in every run

  // The folders, file and device that it came from. One that is a variant in the source's history is one here too.
  std::vector<std::string> places;
  std::string device;  // as a reader found it, until it is one of the places

  // Result pages only. The digest covers the rows with their start times, in any order, however the page was saved.
  uint64_t rows_digest = 0;
  std::optional<ShownRows> shown;

  bool operator==(const Target&) const = default;
};

// What a report says of its own run. Only build event files and ResultStore exports say anything.
struct RunFacts {
  std::string id;
  std::optional<TimePoint> time;
  std::string commit;

  bool operator==(const RunFacts&) const = default;
};

// A file of a folder that gave no results. If one of its places is a variant, that variant's run broke.
struct SilentFile {
  std::vector<std::string> places;  // as in Target
  std::string cause;

  bool operator==(const SilentFile&) const = default;
};

struct Report {
  std::string format;
  std::vector<Target> targets;
  std::vector<std::string> warnings;
  bool complete = true;  // false: some of the input could not be read, so anything may be absent
  std::string unread;    // the first file of a folder or build that could not be read, and why
  std::vector<SilentFile> silent_files;
  std::vector<std::string> places;  // of the input itself, and so of every target
  RunFacts run;

  bool operator==(const Report&) const = default;
};

// The worse of the target's stated status and its cases', where a failure that a retry passed counts as flaky.
Status status_of(const Target& target);

// "linux/chromium", or just one of the two if the other is empty or the same.
std::string join_variants(const std::string& outer, const std::string& inner);

// Whether the report and each of its targets is complete.
bool is_complete(const Report& report);

size_t count_cases(const Report& report);

// Adds the targets and warnings of `more`, as when several files make up one run.
void append_report(Report& report, Report more);

// The breakage of a run whose report is whole and empty.
inline constexpr const char* report_lists_no_tests = "the report lists no tests";

// What CI knows of the change that a run tests.
struct Proposal {
  int64_t pull = 0;  // the number of its pull or merge request; 0: none. With one, it is never the source's own branch
  std::string base;  // the commit that it was cut from, or merged with
  std::string head;  // its own latest commit, where the run tested a merge of that

  bool operator==(const Proposal&) const = default;
};

// A run, or one part of it, on its way from a source to the judge.
struct Run {
  std::string id;                 // empty: it gets the source's next free number
  std::optional<TimePoint> time;  // absent: when it is taken in
  std::string commit;
  std::string branch;
  std::string url;
  std::string part;     // empty: this is the whole run, or the whole of `variant`
  std::string variant;  // if its sender states one: that of every target, whatever the report says
  Report report;
  bool selective = false;  // it holds only some of the source's targets; the others are not missing
  bool amends = false;     // a re-run: it lies over the stored run of this id, and fail-then-pass is flaky
  bool historic = false;   // from a backlog: judged, but told only in the summary that follows
  std::string breakage;    // why CI failed without giving results; such a run is an outage
  int lost_parts = 0;      // parts that were due and never came
  Proposal proposal;
  int64_t attempt = 0;     // differs each time that its job is run again, and is 1 the first time; 0: not known
  std::string upload_key;  // random, and the same when a client sends it again; it tells runs without an id apart

  bool operator==(const Run&) const = default;
};

}  // namespace regressbot
