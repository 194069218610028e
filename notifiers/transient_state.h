#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "notifiers/notifier.h"

namespace regressbot::notifiers {

// State that ends with this object, for a trial that must leave nothing behind.
struct TransientState : NotifierState {
  std::string get(const std::string& key) const override { return saved.contains(key) ? saved.at(key) : ""; }
  void put(const std::string& key, const std::string& value) override { saved[key] = value; }

  std::vector<int64_t> issues_of(const std::string& repo, AlertId alert) const override {
    const auto found = issues.find({repo, alert});
    return found == issues.end() ? std::vector<int64_t>() : std::vector(found->second.begin(), found->second.end());
  }
  void add_issue(const std::string& repo, AlertId alert, int64_t number) override {
    issues[{repo, alert}].insert(number);
  }
  void remove_issue(const std::string& repo, AlertId alert, int64_t number) override {
    issues[{repo, alert}].erase(number);
  }

  std::map<std::string, std::string> saved;
  std::map<std::pair<std::string, AlertId>, std::set<int64_t>> issues;
};

}  // namespace regressbot::notifiers
