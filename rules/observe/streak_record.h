#pragma once

#include <array>
#include <cstdint>

namespace regressbot::rules {

// A failure, a skip or an absence that goes on for this many runs was worth telling, even if it then ended. A failure
// turns builds red, so it is soonest. Tests are often left out for a few runs on purpose, so an absence is last.
inline constexpr int lasting_failure = 3;
inline constexpr int lasting_skip = 5;
inline constexpr int lasting_absence = 8;

// How a stream's streaks of one bad status have turned out: after how many runs they ended, or that they lasted. It
// sets the patience for tests that have no such record of their own. Older runs count for less.
class StreakRecord {
 public:
  explicit StreakRecord(int lasting) : lasting_(lasting) {}

  // A streak has grown to this length.
  void note_length(int length);

  // A streak of this length has ended by itself.
  void note_end(int length);

  // Counts what was noted. Tests that change together had one cause, so each outcome counts once in a run.
  void finish_run();

  // How many in a row it takes before most such streaks turn out to last.
  int streak_needed() const;

 private:
  std::array<float, lasting_absence> outcomes_{};  // by length less one; at `lasting_`, the streaks that lasted
  int32_t lasting_;
  uint32_t noted_ = 0;  // a bit an outcome
};

}  // namespace regressbot::rules
