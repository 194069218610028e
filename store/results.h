#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/catalog.h"
#include "core/model/results.h"
#include "core/model/run_info.h"
#include "store/database.h"

namespace regressbot::store {

// What the rules work out from the history and could work out again. The numbers are stored.
enum class Derived : uint8_t {
  memory = 0,  // their state after a run
  pace = 1,    // how fast a run's machines were
};

// One source's names and results, and the rules' caches.
class Results {
 public:
  Results(Database& database, std::string source);

  // The catalog loads names through the database when asked, so it must not outlive it.
  Catalog load_catalog() const;

  // Saves the ids from `first_new` on.
  void save_catalog(const Catalog& catalog, TestId first_new);

  RunResults load(RunKey run) const;
  std::vector<Result> load_block(RunKey run, uint32_t block) const;
  std::string load_message(RunKey run, TestId test) const;

  // Replaces whatever the run had.
  void save(RunKey run, const RunResults& results);

  // Removes the run's results and pace.
  void drop(RunKey run);

  // Nothing unless it was saved with the same stamp.
  std::optional<std::string> load_derived(Derived kind, RunKey run, const std::string& stamp) const;
  void save_derived(Derived kind, RunKey run, const std::string& stamp, std::string_view bytes);
  std::vector<RunKey> runs_with(Derived kind) const;
  void remove_derived(Derived kind, RunKey run);
  void remove_other_stamps(Derived kind, const std::string& stamp);

 private:
  Connection& connection_;
  std::string source_;
};

}  // namespace regressbot::store
