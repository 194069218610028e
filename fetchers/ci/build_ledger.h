#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "fetchers/ci/endings.h"

namespace regressbot::fetchers {

// The cursor of a source that lists builds.
struct BuildLedger {
  struct Entry {
    std::string version;  // the one that was dealt with
    std::string memo;
    bool awaited = true;    // no version has been dealt with, or the newest has not
    bool stored = false;    // a run of it is in the history, so another version amends it
    bool historic = false;  // it had finished before the first poll
    int failures = 0;       // polls in a row at which it could not be read
  };

  std::string scope;
  std::string floor;  // builds with earlier keys are forgotten and never looked at again
  std::map<std::string, Entry> builds;
  RecentLengths lengths;
  std::set<std::string> job_variants;
  std::vector<std::string> job_candidates;

  bool is_forgotten(const std::string& key) const;

  // Raises the floor, keeping the newest builds, which may yet be re-run, and awaited ones unless they are very old.
  void forget_old_builds(size_t history);

  void forget_all_but(const std::set<std::string>& keys);

  std::string to_cursor() const;

  // An empty ledger, without a scope, if `cursor` is not one.
  static BuildLedger from_cursor(const std::string& cursor);
};

}  // namespace regressbot::fetchers
