#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "fetchers/formats/report_builder.h"

namespace regressbot::formats {

enum class Meaning { test, status, time, group, variant, message, total, failures, errors, skips };

// What the columns of an HTML table hold, going by its header.
class HtmlColumns {
 public:
  // Nothing unless the cells head a table of tests, or of classes with the numbers of their tests and failures.
  static std::optional<HtmlColumns> from_header(std::span<const std::string> cells);

  std::optional<size_t> place_of(Meaning meaning) const { return places_.at(static_cast<size_t>(meaning)); }
  size_t width() const { return width_; }
  TimeUnit time_unit() const { return time_unit_; }
  bool has_counts() const { return !has_status_; }
  bool lists_packages() const { return lists_packages_; }

 private:
  std::array<std::optional<size_t>, static_cast<size_t>(Meaning::skips) + 1> places_;
  size_t width_ = 0;
  TimeUnit time_unit_ = TimeUnit::seconds;
  bool has_status_ = false;
  bool lists_packages_ = false;
};

}  // namespace regressbot::formats
