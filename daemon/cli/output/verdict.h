#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/model/alert.h"
#include "daemon/cli/command.h"

// What `compare` and `ingest` tell a CI job: in which form, and with which exit status.
namespace regressbot::cli {

// --json, --markdown and --fail-on
std::vector<Option> verdict_options();

class Verdict {
 public:
  // Throws InputError for a bad --fail-on, so make it before doing any work.
  explicit Verdict(const Arguments& arguments);

  bool is_for_a_person() const { return !as_json_ && !as_markdown_; }

  // `set_aside` are shown, except in JSON, and never fail the job.
  void print(std::span<const Alert> alerts, std::span<const Alert> set_aside = {}) const;

  bool fails_on(const Alert& alert) const { return alert.is_open() && failing_kinds_.contains(alert.kind); }
  Exit exit_for(std::span<const Alert> alerts) const;

 private:
  bool as_json_;
  bool as_markdown_;
  std::set<Kind> failing_kinds_;
};

}  // namespace regressbot::cli
