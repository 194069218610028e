#pragma once

#include <memory>
#include <vector>

#include "config/config.h"
#include "core/model/alert.h"
#include "core/model/catalog.h"
#include "core/model/results.h"
#include "rules/indexing.h"

namespace regressbot::rules {

// Judges runs in memory, one after another, exactly as the daemon would.
class Replay {
 public:
  // The arguments must outlive it. The catalog may grow between runs.
  Replay(const config::Source& source, const config::Rulebook& rulebook, const Catalog& catalog);
  ~Replay();

  // `is_one_off`: nothing will follow to confirm it, so whatever got worse in this run is raised at once.
  void add(IndexedRun run, bool is_one_off = false);

  // Open and resolved, in the order in which they opened.
  std::vector<Alert> alerts() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace regressbot::rules
