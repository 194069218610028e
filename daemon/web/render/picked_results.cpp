#include "daemon/web/render/picked_results.h"

#include <map>

namespace regressbot::web {

std::vector<Result> pick_results(const store::Results& stored, RunKey run, std::span<const TestId> tests) {
  std::map<uint32_t, std::vector<size_t>> places_by_block;
  for (size_t place = 0; place < tests.size(); ++place) {
    places_by_block[block_of(tests[place])].push_back(place);
  }
  std::vector<Result> picked(tests.size());
  for (const auto& [block, places] : places_by_block) {
    const std::vector<Result> results = stored.load_block(run, block);
    for (const size_t place : places) {
      picked[place] = find_result(results, tests[place]);
    }
  }
  return picked;
}

}  // namespace regressbot::web
