#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/model/report.h"
#include "core/model/results.h"

// What several records of one name in one run mean: tries of one test, or several tests.
namespace regressbot::rules {

// The worst status counts.
Result as_repeat(Result first, const Result& second);

// The later result counts, and fail-then-pass is flaky.
Result as_retry(const Result& first, Result second);

// By status, and then the slower first.
bool does_worse(const Result& a, const Result& b);

// One result for each test. `in_order` is sorted by id, and `combine` is `as_repeat` or `as_retry`.
template <typename Combine>
std::vector<Result> combine_by_test(std::span<const Result> in_order, Combine combine) {
  std::vector<Result> combined;
  for (const Result& result : in_order) {
    if (!combined.empty() && combined.back().test == result.test) {
      combined.back() = combine(combined.back(), result);
    } else {
      combined.push_back(result);
    }
  }
  return combined;
}

struct Suite {
  Repeats repeats = Repeats::stated;
  size_t records = 0;
};

struct RepeatedRecord {
  Result result;
  size_t suite = 0;
  uint32_t file = 0;  // a hash of its name
  bool is_retry = false;
  bool is_namesake = false;  // its name is one that several tests are likely to have
  std::string message;
  std::string location;
};

// The records of one name, as the report lists them.
using Namesakes = std::vector<RepeatedRecord>;

// Leaves one record for each test. Namesakes are put in an order that does not depend on the report's: by file, then
// the worst and slowest first.
void merge_tries(std::span<Namesakes> names, std::span<const Suite> suites);

}  // namespace regressbot::rules
