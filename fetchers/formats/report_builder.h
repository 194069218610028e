#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/report.h"
#include "core/utf8.h"
#include "fetchers/formats/read.h"
#include "fetchers/formats/readers/bazel.h"

namespace regressbot::formats {

// What all the files of one input have used of the limits.
struct Tally {
  size_t cases = 0;
  size_t targets = 0;
  size_t name_bytes = 0;
  size_t files = 0;
  size_t unpacked_bytes = 0;
};

// What one file holds. A build event file gives an invocation, whose cases are in the files that it names.
struct Document {
  Report report;
  std::optional<Invocation> invocation;
};

enum class TimeUnit { seconds = 1, milliseconds = 1000 };

bool has_failed_case(const std::vector<Case>& cases);

// Says that the target failed as a whole, so that some of its cases may not have run. The first cause given stays.
void fail_target(Target& target, std::string_view cause);

// Where a format's reader puts what it finds. It keeps the limits, and tidies names and messages.
class ReportBuilder {
 public:
  ReportBuilder(const ReadOptions& options, const TextDecoder& decoder, Tally& tally)
      : options_(options), decoder_(decoder), tally_(tally), tally_at_start_(tally) {}

  const ReadOptions& options() const { return options_; }
  Document& document() { return document_; }

  void add_case(std::vector<Case>& cases, Case&& record);

  // Passes over a target with neither cases nor a status. One without a name gets the caller's, or `default_target`.
  void add_target(Target target);

  // For a reader that never goes back to a target that it has added: see `ReadOptions::take_target`.
  void hand_over_targets();

  // For formats that mix their targets' records. The target is added by `finish`, and stays where it is until then.
  Target& target_named(std::string_view name);

  // For a name, or a target, that the reader keeps itself.
  void count_name(std::string_view name);
  void count_target(std::string_view name);

  // Absent if `text` is empty, and with a warning if it is negative or unreadable.
  std::optional<double> seconds(std::string_view text, TimeUnit unit = TimeUnit::seconds);

  // A word that we do not know is `unknown`, with a warning.
  Status status(std::string_view word);

  void warn(std::string_view text);
  void mark_incomplete(std::string_view why);
  [[noreturn]] void refuse(std::string_view cause) const;

  // Forgets all that was added, for a reader that finds the file to be of another kind than it first took it for.
  void start_over();

  Document finish() &&;

 private:
  // Values of one kind that could not be read. They share one warning.
  struct Oddities {
    size_t count = 0;
    std::string first;

    void add(std::string_view value);
  };

  void keep_target(Target target);

  const ReadOptions& options_;
  const TextDecoder& decoder_;
  Tally& tally_;
  Tally tally_at_start_;
  Document document_;
  std::deque<Target> named_targets_;
  std::map<std::string, Target*, std::less<>> targets_by_name_;
  Oddities odd_times_;
  Oddities odd_statuses_;
  bool has_spoilt_name_ = false;
};

}  // namespace regressbot::formats
