#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "core/model/alert.h"

namespace regressbot::cli {

struct AlertLayout {
  size_t most_findings = 8;  // of each alert; the rest are counted
  bool with_ids = true;      // false where alerts have no number and no history, as in a comparison

  // For alerts that were loaded with only their first findings.
  std::function<size_t(const Alert&)> count_findings;
  std::function<Finding(const Alert&)> find_earliest;

  // One more line about an alert, such as that it is muted; "" for none.
  std::function<std::string(const Alert&)> remark;

  size_t findings_of(const Alert& alert) const {
    return count_findings ? count_findings(alert) : alert.findings.size();
  }
};

// For a person: each alert, its reason and its findings, then an empty line.
void print_alerts(std::span<const Alert> alerts, const AlertLayout& layout = {});

// The number that `print_alerts` shows, with or without its "#".
std::optional<AlertId> parse_alert_id(std::string_view word);

// The same, but throws InputError for any other word.
AlertId require_alert_id(std::string_view word);

// "3 alerts: 2 failure, 1 slower"
std::string tally_alerts(std::span<const Alert> alerts);

}  // namespace regressbot::cli
