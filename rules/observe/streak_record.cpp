#include "rules/observe/streak_record.h"

#include <numeric>

#include "rules/numbers/streaks.h"

namespace regressbot::rules {

void StreakRecord::note_length(int length) {
  if (length == lasting_) {
    noted_ |= 1U << (length - 1);
  }
}

void StreakRecord::note_end(int length) {
  if (length > 0 && length < lasting_) {
    noted_ |= 1U << (length - 1);
  }
}

void StreakRecord::finish_run() {
  for (float& count : outcomes_) {
    count = count * source_fluke_fade + static_cast<float>(noted_ & 1U);
    noted_ >>= 1U;
  }
}

int StreakRecord::streak_needed() const {
  const float lasted = outcomes_[lasting_ - 1];
  int needed = outcomes_.front() > faded_fluke ? 2 : 1;
  for (; needed < lasting_; ++needed) {
    const float ended = std::accumulate(outcomes_.begin() + needed - 1, outcomes_.begin() + lasting_ - 1, 0.0F);
    // One such streak is as likely a break that was fixed quickly, so it takes a second to count.
    if (ended <= 1 || ended <= most_streaks_ending_soon * (ended + lasted)) {
      break;
    }
  }
  return needed;
}

}  // namespace regressbot::rules
