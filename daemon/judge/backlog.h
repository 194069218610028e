#pragma once

#include <string>
#include <vector>

#include "daemon/judge/prepared_run.h"
#include "store/database.h"

namespace regressbot::daemon {

// Past runs that have been read and wait to be stored. Each name is held once, and a result takes a byte or two.
class PackedBacklog {
 public:
  // Throws as `prepare_run` does.
  void add(Run run, const config::Source& source, const Limits& limits);

  size_t size() const { return runs_.size(); }

  // The run under the ids of `catalog`, to which its new names are added.
  PreparedRun unpack(size_t index, Catalog& catalog) const;

  // Throws InputError if the source has any of the runs with other results. It only reads.
  void check_against(store::Database& database, const std::string& source) const;

 private:
  struct PackedRun {
    PreparedRun run;  // without the list below
    std::string results;
  };

  Catalog names_;
  std::vector<PackedRun> runs_;
};

}  // namespace regressbot::daemon
