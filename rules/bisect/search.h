#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace regressbot::rules {

// The commits of a range are numbered from 1, parents first. 0 is the good commit, which can be run but is no suspect.
class CommitGraph {
 public:
  // Each commit's parents within the range, starting with commit 1's.
  explicit CommitGraph(const std::vector<std::vector<size_t>>& parents);

  size_t size() const { return contains_.size(); }

  // Whether `commit` has the change that `culprit` made.
  bool contains(size_t commit, size_t culprit) const { return culprit <= commit && contains_[commit][culprit]; }

 private:
  std::vector<std::vector<bool>> contains_;
};

struct Trial {
  size_t commit = 0;
  std::optional<double> measurement;  // as the model takes it; absent if the commit cannot be tested
};

struct BisectQuestion {
  bool is_about_time = false;
  std::optional<double> known_rate;  // see `failure_model`
};

struct Belief {
  std::vector<double> chances;  // that each commit is the culprit; that of 0 is that nothing changed
  std::optional<size_t> next;   // the commit to run; absent once more runs would tell nothing that matters

  size_t likeliest() const;
  bool is_certain() const;
};

// What follows from the trials, and which commit is expected to tell most.
Belief weigh_trials(const CommitGraph& graph, const BisectQuestion& question, std::span<const Trial> trials);

}  // namespace regressbot::rules
