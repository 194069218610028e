#include "rules/gate/lacking_tests.h"

#include <algorithm>
#include <ranges>

#include "rules/numbers/gate.h"
#include "rules/observe/run_index.h"

namespace regressbot::rules {
namespace {

// Newest first.
std::vector<RunRef> latest_runs_with_results(const GatedStream& stream) {
  std::vector<RunRef> runs;
  for (const RunKey key : stream.earlier | std::views::reverse | std::views::take(most_runs_searched)) {
    if (RunRef run = stream.history.run(key); run->breakage.empty()) {
      runs.push_back(std::move(run));
    }
    if (runs.size() == runs_that_show_the_usual) {
      break;
    }
  }
  return runs;
}

// The tests of the stream, and its targets that stand for themselves as they have never listed one.
std::vector<TestId> tests_of(StreamId stream, const Catalog& catalog) {
  IdMap<bool> is_parent;
  std::vector<TestId> ids;
  for (const TestId id : catalog.ids()) {
    if (id != stream && catalog.variant_of(id) == stream) {
      is_parent[catalog.parent_of(id)] = true;
      ids.push_back(id);
    }
  }
  std::erase_if(ids, [&](TestId id) { return is_parent[id]; });
  return ids;
}

// A test counts as having run under a new name too, and if its target was cached and so lists none.
IdMap<bool> find_tests_that_ran(const GatedStream& stream, const Catalog& catalog, std::span<const TestId> tests) {
  const RunIndex index(catalog, stream.results.results);
  IdMap<bool> ran;
  IdMap<bool> is_cached_whole;
  for (const Result& result : stream.results.results) {
    ran[result.test] = result.status != Status::unknown;
    if (result.cached && has_passed(result.status) && !index.has_tests(result.test)) {
      is_cached_whole[result.test] = true;
    }
  }
  for (const auto& [now, former] : stream.memory.former_ids) {
    ran[former] = ran[former] || ran[now];
  }
  for (const TestId id : tests) {
    ran[id] = ran[id] || is_cached_whole[catalog.parent_of(id)];
  }
  return ran;
}

}  // namespace

LackingTests count_lacking_tests(const GatedStream& stream, const GatedRun& gated) {
  const std::vector<RunRef> latest = latest_runs_with_results(stream);
  if (latest.empty()) {
    return {};
  }
  const bool goes_by_base = !gated.is_own_branch && !latest.front()->selective && latest.front()->lost_parts == 0;
  const std::vector<TestId> tests = tests_of(stream.id, gated.catalog());
  const IdMap<bool> ran = find_tests_that_ran(stream, gated.catalog(), tests);
  LackingTests count;
  for (const TestId id : tests) {
    const auto has_it = [&](const RunRef& run) {
      return stream.history.result(run->key, id).status != Status::unknown;
    };
    if ((goes_by_base && !has_it(latest.front())) || 2 * std::ranges::count_if(latest, has_it) < std::ssize(latest)) {
      continue;
    }
    ++count.usual;
    if (!ran[id] && count.lacking++ == 0) {
      count.example = gated.catalog().subject_of(id);
    }
  }
  return count;
}

}  // namespace regressbot::rules
