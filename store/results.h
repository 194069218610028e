#pragma once

#include <string>
#include <vector>

#include "core/model/results.h"
#include "core/model/run_info.h"
#include "store/database.h"

namespace regressbot::store {

// One variant's results. Those of `whole_source` are every variant's together, and can only be read.
class Results {
 public:
  Results(Database& database, std::string source, StreamId stream = whole_source)
      : connection_(database.connection()), source_(std::move(source)), stream_(stream) {}

  RunResults load(RunKey run) const;
  std::vector<Result> load_block(RunKey run, uint32_t block) const;
  RunResults load_notes(RunKey run, uint32_t block) const;  // without the results

  // Replaces whatever the run had.
  void save(RunKey run, const RunResults& results);
  void drop(RunKey run);

  // The blocks that the run has results in.
  std::vector<uint32_t> blocks_of(RunKey run) const;

 private:
  Connection& connection_;
  std::string source_;
  StreamId stream_;
};

}  // namespace regressbot::store
