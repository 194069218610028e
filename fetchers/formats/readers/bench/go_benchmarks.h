#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fetchers/formats/report_builder.h"

namespace regressbot::formats {

// The results among the lines that `go test -bench` prints for one package.
class GoBenchmarks {
 public:
  // With -v or -json, Go also gives each benchmark's name without the number of processors.
  void note_plain_name(const std::string& name) { plain_names_.insert(name); }

  void read_line(std::string_view line, ReportBuilder& builder);

  // One case for each benchmark, however often it was repeated. `failures` are renamed as those are.
  std::vector<Case> take_cases(std::span<Case> failures = {});

 private:
  void remove_processor_count(std::span<Case> failures);

  std::set<std::string> plain_names_;
  std::string running_;  // the benchmark whose name has been printed, but not yet its result
  std::vector<Case> results_;
};

}  // namespace regressbot::formats
