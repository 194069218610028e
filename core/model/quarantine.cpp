#include "core/model/quarantine.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.h"

namespace regressbot {

bool QuarantineEntry::covers(const Subject& test) const {
  const auto fits = [&](const std::string& names) { return glob_fits_subject(names, test); };
  return is_automatic() ? subject == test : fits(glob) && std::ranges::none_of(exceptions, fits);
}

std::optional<TimePoint> QuarantineEntry::ended_by(TimePoint now) const {
  if (left_at) {
    return left_at;
  }
  return until && *until <= now ? until : std::nullopt;
}

std::string describe_quarantine(const QuarantineEntry& entry, TimePoint now) {
  if (const std::optional<TimePoint> end = entry.ended_by(now)) {
    const std::string when = format_time_for_people(*end);
    if (!entry.left_at) {
      return fmt::format("Left quarantine on {}: the time that {} gave it ran out.", when, entry.by);
    }
    if (entry.left_by == by_the_bot) {
      return fmt::format("Left quarantine on {}: {}.", when, entry.left_reason);
    }
    return fmt::format("Taken out of quarantine by {} on {}{}", entry.left_by, when,
                       entry.left_reason.empty() ? "." : ": " + entry.left_reason);
  }
  const std::string since = format_time_for_people(entry.since);
  if (entry.is_automatic()) {
    return fmt::format("In quarantine since {}, as {}. It leaves after {} in a row.", since, entry.reason,
                       count_of(entry.clean_runs_needed, "clean run"));
  }
  return fmt::format("Put in quarantine by {} on {}{}: {}", entry.by, since,
                     entry.until ? ", until " + format_time_for_people(*entry.until) : "", entry.reason);
}

}  // namespace regressbot
