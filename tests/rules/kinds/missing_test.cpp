#include <fmt/core.h>

#include "rules/kinds/stale.h"
#include "tests/rules/story.h"
#include "tests/support/checks.h"
#include "tests/support/fake_clock.h"

namespace regressbot::testing {

using namespace std::chrono_literals;

TEST_CASE("a regular test that is absent twice is missing, until it is back") {
  CHECK(Story().test("dns", "PPPP---P").steady(2, 8).findings() == Lines{"missing dns 4 raised 5 recovered 7"});
  CHECK(Story().test("dns", "PPPP-PPP").steady(2, 8).findings().empty());
}

TEST_CASE("a test that comes and goes, or only dropped by, is not missing") {
  CHECK(Story().test("dns", "P-PP-P--P-P---P").test("visitor", "------P--------").steady(2, 15).findings().empty());
}

TEST_CASE("a whole target that leaves is one finding") {
  CHECK(Story().steady(5, 4, "net").steady(2, 8).findings() == Lines{"missing net 4 raised 5"});
}

TEST_CASE("nothing is missing from a partial source, a selective run or an incomplete report") {
  CHECK(Story("partial = true").test("dns", "PPPP----").steady(2, 8).findings().empty());
  Story story;
  story.test("dns", "PPPP----").steady(2, 4, "net").steady(2, 8);
  for (int run = 4; run < 8; ++run) {
    story.target(run, "app").complete = false;
  }
  CHECK(story.findings().empty());
}

TEST_CASE("tests that a failure kept from running are not missing") {
  Story story;
  story.test("first", "PPPPFFFF");
  story.steady(10, 4);
  CHECK(story.findings() == Lines{"failure first 4 raised 4"});
}

TEST_CASE("a lost shard is one finding") {
  Story story;
  for (int run = 0; run < 9; ++run) {
    for (int i = 0; i < 12; ++i) {
      if (run < 4 || run > 6 || i % 3 != 1) {
        story.target(run, "net")
            .cases.push_back({.name = fmt::format("t{}", i), .shard = (2 + i) % 3, .status = Status::passed});
      }
    }
  }
  CHECK(story.findings() == Lines{"missing net 4 raised 4 recovered 7"});
  CHECK(titles_of(story.alerts()) == Lines{"net: shard 0 was lost"});
}

TEST_CASE("a part that never came is one finding") {
  Story story;
  story.steady(3, 7).test("net/dns", "PPPP--P");
  story.run(4).lost_parts = story.run(5).lost_parts = 1;
  CHECK(story.findings() == Lines{"missing the whole source 4 raised 4 recovered 6"});
}

TEST_CASE("a plain rename is told as one") {
  const std::vector<std::pair<std::string, std::string>> renames{{"Dns.testRetries", "Dns.testRetriesTwice"},
                                                                 {"Dns.testRetries", "Resolver.testRetries"},
                                                                 {"Dns.testRetryCount", "Dns.test_retry_count"},
                                                                 {"test_recieve_data", "test_receive_data"}};
  for (const auto& [from, to] : renames) {
    CHECK(titles_of(Story().test(from, "PPPP----").test(to, "----PPPP").steady(2, 8).alerts()) ==
          Lines{fmt::format("{} was renamed to {}", from, to)});
  }
}

TEST_CASE("one test replaced by an unlike one, or by its sibling, is not a rename") {
  for (const auto& [from, to] :
       {std::pair{"Dns.Retries", "Dns.CachesAnswers"}, {"case_1", "case_2"}, {"add[int]", "add[uint]"}}) {
    CHECK(Story().test(from, "PPPP----").test(to, "----PPPP").steady(2, 8).findings() ==
          Lines{fmt::format("missing {} 4 raised 5", from)});
  }
}

TEST_CASE("a renamed target is one finding") {
  Story story;
  story.test("old/a", "PPPP--").test("old/b", "PPPP--").test("new/a", "----PP").test("new/b", "----PP");
  CHECK(titles_of(story.alerts()) == Lines{"old was renamed to new"});
}

TEST_CASE("a renamed test keeps its times and its open failure") {
  Story story;
  story.timed("loads_index", 15, [](int) { return 2.0; });
  story.timed("loads_the_index", 18, [](int run) { return run < 15 ? -1 : 4.0; });
  story.test("parses_header", "PPPPPPPPPPPPFFF---").test("parses_headers", "---------------FPP");
  const Lines found = story.findings();
  REQUIRE(found.size() == 4);
  CHECK(found.front() == "failure parses_headers 12 raised 12 recovered 17");
  CHECK(found.back() == "slower loads_the_index 15 raised 17");
}

TEST_CASE("names can be rewritten to drop what changes from run to run") {
  Story story("[[source.rewrite]]\npattern = 'seed=\\d+'\nwith = 'seed'");
  for (int run = 0; run < 6; ++run) {
    story.target(run, "app")
        .cases.push_back(
            {.name = fmt::format("fuzz[seed={}]", run), .status = run < 4 ? Status::passed : Status::failed});
  }
  CHECK(story.findings() == Lines{"failure fuzz[seed] 4 raised 4"});
}

TEST_CASE("a source goes stale after twice its longest gap, and never over a weekend") {
  const config::Source polled{.name = "ci", .type = "page"};
  const TimePoint friday_noon = FakeClock::start + std::chrono::days(3);
  const auto is_stale = [&](const config::Source& source, Duration silent, config::RuleSettings::Stale settings = {}) {
    rules::Silence silence{.since = friday_noon, .until = friday_noon + silent};
    for (int day = 0; day < 14; ++day) {
      silence.run_times.push_back(friday_noon - std::chrono::days(day));
    }
    return rules::judge_silence(silence, source, settings).has_value();
  };
  CHECK_FALSE(is_stale(polled, 95h));
  CHECK(is_stale(polled, 97h));
  CHECK(is_stale(polled, 2h, {.after = 1h}));
  CHECK_FALSE(is_stale({.name = "ci", .type = "push"}, 1000h));
  CHECK(is_stale({.name = "ci", .type = "push"}, 2h, {.after = 1h}));
}

TEST_CASE("tests that are deleted beside one that has long been failing are missing") {
  Story story;
  story.test("first", "PPFFFFFF").steady(4, 5);
  CHECK(story.findings().size() == 5);
}

TEST_CASE("a name that is only half the same is a rename if the test kept its time") {
  const auto titles_with = [](double seconds) {
    Story story;
    story.timed("test_old_name", 4, [](int) { return 3.0; }).timed("test_new_name", 8, [&](int run) {
      return run < 4 ? -1 : seconds;
    });
    return titles_of(story.alerts());
  };
  CHECK(titles_with(3) == Lines{"test_old_name was renamed to test_new_name"});
  CHECK(titles_with(1) == Lines{"test_old_name is missing"});
}

}  // namespace regressbot::testing
