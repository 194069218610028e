#include "rules/observe/streak_record.h"

#include "rules/numbers/streaks.h"

namespace regressbot::rules {

void FailureRecord::note_length(int length) {
  if (length == lasting_failure) {
    noted_ |= 1U << (length - 1);
  }
}

void FailureRecord::note_end(int length) {
  if (length > 0 && length < lasting_failure) {
    noted_ |= 1U << (length - 1);
  }
}

void FailureRecord::finish_run() {
  for (float& count : outcomes_) {
    count = count * source_fluke_fade + static_cast<float>(noted_ & 1U);
    noted_ >>= 1U;
  }
}

int FailureRecord::streak_needed() const {
  const auto [one, two, lasted] = outcomes_;
  // One streak of two is as likely a break that was fixed quickly, so it takes a second to count.
  if (two > 1 && two > most_streaks_ending_at_two * (two + lasted)) {
    return lasting_failure;
  }
  return one > faded_fluke ? 2 : 1;
}

void LapseRecord::note_end(int length, uint32_t run) {
  if (length <= longest_lapse) {
    remembered_until_ = run + runs_to_forget_a_lapse;
  }
}

}  // namespace regressbot::rules
