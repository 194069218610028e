#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "notifiers/bulletin.h"

namespace regressbot::notifiers {

// The hidden line that opens our part of an issue's body. It says what the issue is about in terms that outlive a
// database, and holds only digests and times, so that no name can break out of it.
struct Marker {
  std::set<std::string> keys;      // of its alerts
  std::set<std::string> tests;     // of its findings, since a fresh database may group them otherwise
  std::string title;               // of the title that we gave it, to tell when a person has changed that
  TimePoint since;                 // the time of the first bad run
  std::optional<TimePoint> fixed;  // the time of the run that ended it

  static constexpr std::string_view opening = "<!-- regressbot ";

  static Marker of(std::span<const News> news);
  static std::optional<Marker> find_in(std::string_view body);

  bool shares_a_key_with(const Marker& other) const;
  bool shares_a_test_with(const Marker& other) const;
  bool shares_most_tests_with(const Marker& other) const;  // half or more of the larger group

  // The same for two issues only if they were filed for the same alerts and the same break.
  std::string identity() const;

  std::string line() const;

  // `text` between this marker and a closing one.
  std::string enclose(std::string_view text) const;
};

std::string short_digest(std::string_view text);

// What stands for a finding in `Marker::tests`.
std::string digest_of(const Alert& alert, const Finding& finding);

// `body`, which has a marker, with this one in its place.
std::string with_marker(std::string_view body, const Marker& marker);

// `body` with `enclosed` in place of our earlier part, and what people wrote around it kept.
std::string with_our_part(std::string_view body, std::string_view enclosed);

}  // namespace regressbot::notifiers
