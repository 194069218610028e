#include <functional>
#include <random>

#include "rules/bisect/search.h"
#include "tests/support/checks.h"

namespace regressbot::testing {
namespace {

using Measure = std::function<std::optional<double>(size_t commit)>;

rules::CommitGraph line_of(size_t commits) {
  std::vector<std::vector<size_t>> parents(1);
  for (size_t commit = 1; commit < commits; ++commit) {
    parents.push_back({commit});
  }
  return rules::CommitGraph(parents);
}

rules::Belief search(const rules::CommitGraph& graph, const Measure& measure, bool is_about_time = false) {
  std::vector<rules::Trial> trials;
  rules::Belief belief;
  while ((belief = rules::weigh_trials(graph, {is_about_time}, trials)).next && trials.size() < 500) {
    trials.push_back({*belief.next, measure(*belief.next)});
  }
  return belief;
}

}  // namespace

TEST_CASE("bisecting finds each commit of a graph with merges, and the merge itself") {
  const rules::CommitGraph graph({{}, {1}, {}, {3}, {2, 4}, {5}, {1}, {6, 7}});
  CHECK_FALSE(graph.contains(4, 2));
  for (size_t culprit = 1; culprit < graph.size(); ++culprit) {
    const rules::Belief belief = search(graph, [&](size_t commit) { return graph.contains(commit, culprit) ? 1 : 0; });
    CHECK(belief.is_certain());
    CHECK(belief.likeliest() == culprit);
  }
}

TEST_CASE("bisecting is not fooled by flakes, noise or spikes") {
  std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto happens = [&](double chance) { return std::bernoulli_distribution(chance)(random); };
  const rules::CommitGraph graph = line_of(32);
  int right = 0;
  for (size_t culprit = 2; culprit <= 32; culprit += 3) {
    const auto is_right = [&](const rules::Belief& belief) { return belief.likeliest() == culprit ? 1 : 0; };
    right += is_right(search(graph, [&](size_t commit) { return commit >= culprit || happens(0.2) ? 1 : 0; }));
    right += is_right(search(graph, [&](size_t commit) { return commit >= culprit && happens(0.3) ? 1 : 0; }));
    const auto time = [&](size_t commit) {
      return std::lognormal_distribution(0.0, 0.1)(random) * (commit >= culprit ? 1.4 : 1) * (happens(0.05) ? 3 : 1);
    };
    right += is_right(search(graph, time, true));
  }
  CHECK(right >= 31);
}

TEST_CASE("bisecting blames nobody where the test always passes, always fails or always takes as long") {
  for (const double value : {0.0, 1.0}) {
    for (const bool is_about_time : {false, true}) {
      const rules::Belief belief = search(line_of(16), [&](size_t) { return value; }, is_about_time);
      CHECK(belief.is_certain());
      CHECK(belief.likeliest() == 0);
    }
  }
}

TEST_CASE("skipped commits leave their neighbours as equal candidates") {
  const auto skipping = [](size_t culprit) {
    return search(line_of(40), [=](size_t commit) {
      return commit >= 18 && commit <= 21 ? std::nullopt : std::optional<double>(commit >= culprit ? 1 : 0);
    });
  };
  CHECK(skipping(30).likeliest() == 30);
  const rules::Belief belief = skipping(20);
  CHECK_FALSE(belief.is_certain());
  CHECK_FALSE(belief.next);
  CHECK(belief.chances[18] == doctest::Approx(0.2).epsilon(0.01));
  CHECK(belief.chances[22] == doctest::Approx(0.2).epsilon(0.01));
}

TEST_CASE("bisecting soon gives up when every commit before the change is skipped") {
  int runs = 0;
  const rules::Belief belief = search(line_of(3), [&](size_t commit) {
    ++runs;
    return commit < 2 ? std::nullopt : std::optional(1.0);
  });
  CHECK_FALSE(belief.is_certain());
  CHECK(runs < 20);
}

}  // namespace regressbot::testing
