#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/config.h"
#include "core/json_fwd.h"
#include "core/model/results.h"
#include "rules/gate/quarantine.h"
#include "store/database.h"

// A source's quarantine in the database, and what people do to it.
namespace regressbot::daemon {

// Flaky tests are followed whatever the config says, so that turning `auto` on or off takes effect at once.
rules::Quarantine load_quarantine(store::Database& database, const std::string& source, TimePoint now);
void save_quarantine(store::Database& database, const std::string& source, rules::Quarantine& quarantine);

// To read only: without the flaky tests if `auto` is off.
rules::Quarantine quarantine_as_configured(const config::Config& config, store::Database& database,
                                           const std::string& source, TimePoint now);

struct QuarantinedTest {
  Subject subject;      // a glob that fits no test yet stands as the test, without a target
  TestId id = no_test;  // if the source's own branch has it
  const QuarantineEntry* entry = nullptr;
};

// A row for each test, people's first. The rows point into `quarantine`.
std::vector<QuarantinedTest> list_quarantine(const config::Config& config, const config::Source& source,
                                             store::Database& database, const rules::Quarantine& quarantine);

Json quarantined_test_to_json(const QuarantinedTest& test);

// Whether the test is in quarantine, who put it there and the story in a sentence; null if it has not been lately.
Json latest_stay_to_json(const rules::Quarantine& quarantine, const Subject& test);

// What a person asks for.
struct QuarantineRequest {
  std::string glob;
  std::string by;
  std::string reason;
  std::string length;  // for adding: "7d" or "forever"; empty for the usual
};

inline constexpr const char* usual_quarantine_length = "30d";

// Both throw InputError for a request that cannot be met, and name its fields with `prefix` before them.
// Adding a glob again renews it. Removing returns how many tests left.
QuarantineEntry add_to_quarantine(store::Database& database, const config::Source& source,
                                  const QuarantineRequest& request, std::string_view prefix, TimePoint now);
size_t remove_from_quarantine(const config::Config& config, store::Database& database, const config::Source& source,
                              const QuarantineRequest& request, TimePoint now);

}  // namespace regressbot::daemon
