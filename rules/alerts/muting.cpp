#include "rules/alerts/muting.h"

#include "core/text.h"

namespace regressbot::rules {

bool mute_covers(const Mute& mute, const Alert& alert, const Finding& finding, TimePoint now) {
  if (mute.until <= now) {
    return false;
  }
  if (mute.alert) {
    return *mute.alert == alert.id;
  }
  return finding.subject.target ? glob_fits_subject(mute.glob, finding.subject) : glob_matches(mute.glob, alert.source);
}

std::optional<Mute> longest_mute(const Alert& alert, const Finding& finding, const config::RuleSettings& settings,
                                 std::span<const Mute> mutes, TimePoint now) {
  std::optional<Mute> longest;
  if (settings.mute_until > now) {
    longest = Mute{.until = *settings.mute_until, .reason = "mute_until in the config"};
  }
  for (const Mute& mute : mutes) {
    if ((!longest || mute.until >= longest->until) && mute_covers(mute, alert, finding, now)) {
      longest = mute;
    }
  }
  return longest;
}

}  // namespace regressbot::rules
