#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

namespace regressbot::formats {

enum class Meaning { test, status, time, group, variant, message, total, failures, errors, skips };

// What the columns of an HTML table hold, going by its header.
class HtmlColumns {
 public:
  // Nothing unless the cells head a table of tests or suites with their status, or of classes with the numbers of their
  // tests and failures.
  static std::optional<HtmlColumns> from_header(std::span<const std::string> cells);

  std::optional<size_t> place_of(Meaning meaning) const { return places_.at(static_cast<size_t>(meaning)); }
  size_t width() const { return width_; }
  double units_per_second() const { return units_per_second_; }
  bool may_be_time_of_day() const { return may_be_time_of_day_; }
  bool has_counts() const { return !has_status_; }
  bool lists_packages() const { return lists_packages_; }

 private:
  std::array<std::optional<size_t>, static_cast<size_t>(Meaning::skips) + 1> places_;
  size_t width_ = 0;
  double units_per_second_ = 1;
  bool may_be_time_of_day_ = false;
  bool has_status_ = false;
  bool lists_packages_ = false;
};

}  // namespace regressbot::formats
