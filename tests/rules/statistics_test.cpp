#include "rules/timing/statistics.h"

#include <algorithm>
#include <random>
#include <vector>

#include "tests/support/checks.h"

namespace regressbot::testing {

TEST_CASE("a quantile is the value of that rank, however many values are alike") {
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  for (const unsigned distinct : {1U, 2U, 5U, 1000U}) {
    for (size_t count = 1; count < 200; count += 4) {
      std::vector<double> values(count);
      std::ranges::generate(values, [&] { return static_cast<double>(random() % distinct); });
      std::vector<double> sorted = values;
      std::ranges::sort(sorted);
      for (size_t quarter = 0; quarter <= 4; ++quarter) {
        CHECK(rules::quantile_of(values, static_cast<double>(quarter) / 4) == sorted[(count - 1) / 4 * quarter]);
      }
    }
  }
  CHECK(rules::median_of(std::vector<double>{9, 1, 7, 3, 8, 2}) == 5);
}

}  // namespace regressbot::testing
