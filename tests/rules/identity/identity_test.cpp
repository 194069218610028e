#include <fmt/core.h>

#include "rules/identity/names.h"
#include "rules/identity/run_indexer.h"
#include "tests/rules/story.h"
#include "tests/support/checks.h"

namespace regressbot::testing {
namespace {

// Each suite of the target "app" is records such as "aF aP bP". Gives the tests in the same way.
std::string indexed(Repeats repeats, const Lines& suites) {
  Run run;
  for (const std::string& suite : suites) {
    Target& target = run.report.targets.emplace_back(Target{.name = "app", .repeats = repeats});
    for (const std::string_view record : split(suite, ' ')) {
      target.cases.push_back({.name = std::string(record.substr(0, record.size() - 1)),
                              .status = static_cast<Status>(std::string_view("?PFSR").find(record.back()))});
    }
  }
  Catalog catalog;
  const RunResults results = rules::index_run(run, catalog, {}).results;
  Lines tests;
  for (const Result& result : std::span(results.results).subspan(1)) {
    tests.push_back(fmt::format("{}{}", catalog.name_of(result.test), letter_of(result)));
  }
  return join(tests, " ");
}

// A test that fails from run 4, and whose names change after run 5.
Lines across_a_change(const std::string& before, const std::string& after) {
  const auto put = [](Story& story, int run, const std::string& name) {
    const size_t bar = name.find('|');
    story.target(run, name.substr(0, bar))
        .cases.push_back({.name = name.substr(bar + 1), .status = run < 4 ? Status::passed : Status::failed});
  };
  Story story;
  for (int run = 0; run < 10; ++run) {
    put(story, run, run < 6 ? before : after);
  }
  return titles_of(story.alerts());
}

}  // namespace

TEST_CASE("failures and then a pass in one suite are tries, unless the suite repeats tests that never fail") {
  CHECK(indexed(Repeats::guessed, {"aF bP aF aP"}) == "aR bP");
  CHECK(indexed(Repeats::guessed, {"aP aF bP"}) == "aF bP");
  CHECK(indexed(Repeats::guessed, {"aF aP bP bP"}) == "aF bP");
  CHECK(indexed(Repeats::stated, {"aF aP"}) == "aF");
}

TEST_CASE("pytest's bare repeats are retries, unless every test ran twice") {
  CHECK(indexed(Repeats::bare_retries, {"aP aP bP"}) == "aR bP");
  CHECK(indexed(Repeats::bare_retries, {"aP aP aF bP"}) == "aF bP");
  CHECK(indexed(Repeats::bare_retries, {"aP aP bP bP"}) == "aP bP");
}

TEST_CASE("namesakes are numbered with the worst first, in whichever order they come") {
  CHECK(indexed(Repeats::guessed, {"aP", "aF"}) == "aF a (2)P");
  CHECK(indexed(Repeats::guessed, {"aF", "aP"}) == "aF a (2)P");
  CHECK(indexed(Repeats::namesakes, {"aF aP aP"}) == "aF a (2)P a (3)P");
  CHECK(indexed(Repeats::guessed, {"aF aP", "aP"}) == "aR a (2)P");
}

TEST_CASE("parameters that Gradle lists without their method are namesakes") {
  Story story;
  for (int run = 0; run < 5; ++run) {
    Target& target = story.target(run, "Cart");
    target.repeats = Repeats::guessed;
    target.cases = {{.name = "Cart.[1] null", .status = run < 4 ? Status::passed : Status::failed},
                    {.name = "Cart.[1] null", .status = Status::passed}};
  }
  CHECK(story.findings() == Lines{"failure Cart.[1] null 4 raised 4"});
}

TEST_CASE("a shard that lists another's tests as skipped makes no namesakes") {
  CHECK(indexed(Repeats::guessed, {"aP bS cS", "aS bF cS"}) == "aP bF cS");
}

TEST_CASE("object ids are taken out of names, and look-alikes are not") {
  const auto stored = [](const std::string& name) { return rules::without_object_ids(name).value_or(name); };
  CHECK(stored("[1] shop.Codec@1e3779b1, [B@6d06d69c") == "[1] shop.Codec@…, [B@…");
  CHECK(stored("maps(App$$Lambda$412/0x0000000800c3b@5ca881b5)") == "maps(App$$Lambda@…)");
  CHECK(stored("test[<Cart object at 0x7f3a12bc4d50>]") == "test[<Cart object at 0x…>]");
  CHECK(stored("eq #<Shop::Cart:0x000055d0c0ffee10>") == "eq #<Shop::Cart:0x…>");
  CHECK(stored("TestAdd/&{0xc000123456}") == "TestAdd/&{0x…}");
  for (const char* name : {"mails Ann@decade.com", "parses 0xdeadbeef", "installs left-pad@1234567"}) {
    CHECK(stored(name) == name);
  }
}

TEST_CASE("a browser's version, a worker's number and a doctest's line change no test") {
  CHECK(across_a_change("Firefox 131.0 (Ubuntu 0.0.0)|Firefox_131_0_(Ubuntu_0_0_0).Cart adds",
                        "Firefox 132.0 (Ubuntu 0.0.0)|Firefox_132_0_(Ubuntu_0_0_0).Cart adds") ==
        Lines{"Firefox_132_0_(Ubuntu_0_0_0).Cart adds is failing"});
  CHECK(across_a_change("worker-1|adds", "worker-2|adds") == Lines{"adds is failing"});
  CHECK(across_a_change("shop|src/lib.rs - add (line 9)", "shop|src/lib.rs - add (line 12)") ==
        Lines{"src/lib.rs - add (line 12) is failing"});
  CHECK(across_a_change("cart|adds", "basket|adds").size() == 2);
}

TEST_CASE("a suite may be named after any of its classes") {
  Story story;
  for (int run = 0; run < 12; ++run) {
    story.target(run, run / 4 == 1 ? "Mail" : "Cart").cases = {{.name = "Cart.adds", .status = Status::passed},
                                                               {.name = "Mail.sends", .status = Status::passed}};
  }
  CHECK(story.findings().empty());
}

TEST_CASE("a suite that has a new name in every run is told as renamed only once") {
  Story story;
  for (int run = 0; run < 10; ++run) {
    story.target(run, fmt::format("run-{}", static_cast<char>('a' + run))).cases = {
        {.name = "adds", .status = Status::passed}};
  }
  CHECK(story.findings().size() == 1);
}

TEST_CASE("one suite for everything is no common cause") {
  Story story;
  story.test("pytest/tests.test_cart.TestA.test_adds", "PPPF", "wrong total")
      .test("pytest/tests.test_cart.test_ships", "PPPF", "no courier");
  story.test("pytest/tests.test_mail.test_sends", "PPPF", "no sender");
  CHECK(titles_of(story.alerts()) ==
        Lines{"2 tests are failing in tests.test_cart", "tests.test_mail.test_sends is failing"});
}

TEST_CASE("a new module that cannot load recovers when its tests come") {
  Story story;
  story.test("pytest/tests.test_new", "---FF---")
      .test("pytest/tests.test_new.test_a", "-----PPP")
      .steady(3, 8, "pytest");
  CHECK(story.findings() == Lines{"failure tests.test_new 3 raised 3 recovered 6"});
}

TEST_CASE("a set-up does not recover by being deleted or skipped") {
  Story deleted;
  deleted.test("pytest/test_new", "---FF").steady(3, 9, "pytest");
  CHECK(deleted.findings() == Lines{"failure test_new 3 raised 3 removed 6"});

  Story disabled;
  disabled.test("Cart/Cart.adds", "PPP--SSS").test("Cart/Cart.initializationError", "---FF").steady(3, 8);
  CHECK(disabled.findings().at(0) == "failure Cart.initializationError 3 raised 3");
}

TEST_CASE("a new failure whose class is skipped as it comes is a set-up, as TestNG writes it") {
  Story story;
  story.test("TestSuite/shop.Cart.adds", "PPPPSSSPPPP")
      .test("TestSuite/shop.Cart.setUp", "----FFF")
      .steady(3, 11, "TestSuite");
  CHECK(story.findings() == Lines{"failure shop.Cart.setUp 4 raised 4 recovered 8"});
}

TEST_CASE("an old failure at the end of a report does not hide tests that left later") {
  Story story;
  story.test("a/gone", "PPPP").test("b/fluke", "PPPPFPPPP").test("c/old", "FFFFFFFFF");
  story.target(4, "b").cases.back().ends_report = true;
  for (int run = 0; run < 9; ++run) {
    story.target(run, "c").cases.back().ends_report = true;
  }
  CHECK(story.findings().back() == "missing a 5 raised 6");
}

TEST_CASE("a failing test that a partial source has long stopped running is removed") {
  CHECK(Story("partial = true").test("dns", "PPPF").steady(2, 60).findings() ==
        Lines{"failure dns 3 raised 3 removed 53"});
  CHECK(Story("partial = true").test("dns", "PPPF" + times(40, "-") + "F").steady(2, 110).findings() ==
        Lines{"failure dns 3 raised 3"});
  CHECK(Story("partial = true").test("net/dns", "PPPF").steady(2, 60).findings() == Lines{"failure dns 3 raised 3"});
}

TEST_CASE("a name that its runner doubles is shown once, and globs fit either form") {
  CHECK(shown_name("cart adds.cart adds") == "cart adds");
  CHECK(shown_name("adds 1.5.adds 1.5 (2)") == "adds 1.5 (2)");
  CHECK(shown_name("adds.cart adds") == "cart adds");
  CHECK(shown_name("Cart.makes a Cart") == "Cart.makes a Cart");
  for (const char* glob : {"cart adds", "cart adds.cart adds"}) {
    const std::string settings = fmt::format("[[override]]\ntest = '{}'\nfailure.enabled = false", glob);
    CHECK(Story(settings).test("cart adds.cart adds", "PPPF").findings().empty());
  }
}

TEST_CASE("a proposed rewrite makes both names the same") {
  for (const auto& [one, other] :
       std::map<std::string, std::string>{{"saves(/tmp/tmpk3_x9a/a.db)", "saves(/tmp/tmpq0zz1b/a.db)"},
                                          {"seed 9f31 ok", "seed 9a77 ok"},
                                          {"at 2026-01-02T10:11:12", "at 2026-01-03T09:00:00"}}) {
    const Story story(rules::propose_rewrite(one, other).value());
    const std::vector<config::Rewrite>& rewrites = story.config().sources[0].rewrites;
    CHECK(rules::rewritten(one, rewrites) == rules::rewritten(other, rewrites));
  }
}

}  // namespace regressbot::testing
