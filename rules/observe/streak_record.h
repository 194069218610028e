#pragma once

#include <array>
#include <cstdint>

// How a stream's streaks of a bad status have turned out. That sets the patience for the tests that have no such record
// of their own.
namespace regressbot::rules {

// A failure blocks people, so it is told as soon as most streaks of its length last. Older runs count for less.
class FailureRecord {
 public:
  // A streak has grown to this length, or has ended at it.
  void note_length(int length);
  void note_end(int length);

  // Counts what was noted. Tests that fail together had one cause, so each outcome counts once in a run.
  void finish_run();

  int streak_needed() const;

 private:
  std::array<float, 3> outcomes_{};  // ended after one run, ended after two, and lasted
  uint32_t noted_ = 0;               // a bit an outcome
};

// A skip or an absence blocks nobody, so waiting costs little. One that would have been told and then soon ended by
// itself is enough to make the next ones wait.
class LapseRecord {
 public:
  void note_end(int length, uint32_t run);
  bool has_had_lapses(uint32_t run) const { return run < remembered_until_; }

 private:
  uint32_t remembered_until_ = 0;  // as a count of the stream's runs, like `run`
};

}  // namespace regressbot::rules
