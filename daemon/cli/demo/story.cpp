#include "daemon/cli/demo/story.h"

#include <array>
#include <span>

#include <fmt/core.h>

#include "core/crypto.h"

namespace regressbot::cli::story {
namespace {

constexpr int broken_at = last_quiet_run + 1;
constexpr int disabled_at = broken_at + 1;
constexpr int slowed_at = disabled_at + 1;
constexpr int fixed_at = last_run - 2;

constexpr std::string_view checkout_target = "//shop/checkout:checkout_test";
constexpr std::string_view broken_test = "CartTest.AppliesCoupon";
constexpr std::string_view disabled_test = "LoginTest.testLocksAfterFiveTries";
constexpr std::string_view slowed_test = "IndexTest.testRebuild";

struct SampleTest {
  std::string_view name;
  double seconds;
};

constexpr std::array checkout_tests{
    SampleTest{"CartTest.AddsItem", 0.04},        SampleTest{broken_test, 0.12},
    SampleTest{"CartTest.MergesAtSignIn", 0.35},  SampleTest{"PaymentTest.ChargesCard", 1.8},
    SampleTest{"PaymentTest.RefundsInPart", 1.1}, SampleTest{"PaymentTest.RetriesOnTimeout", 2.6},
    SampleTest{"TaxTest.RoundsPerLine", 0.02},    SampleTest{"TaxTest.UsesShippingCountry", 0.6},
};

constexpr std::array account_tests{
    SampleTest{"LoginTest.testAcceptsPasskey", 0.9},  SampleTest{disabled_test, 1.5},
    SampleTest{"LoginTest.testRemembersDevice", 0.3}, SampleTest{"ProfileTest.testChangesAddress", 0.1},
    SampleTest{"ProfileTest.testDeletesData", 3.2},   SampleTest{"ProfileTest.testExportsData", 2.1},
};

constexpr std::array search_tests{
    SampleTest{"IndexTest.testAddsProduct", 0.7},   SampleTest{slowed_test, 2.4},
    SampleTest{"IndexTest.testSurvivesCrash", 4},   SampleTest{"QueryTest.testFiltersByPrice", 1.2},
    SampleTest{"QueryTest.testForgivesTypos", 1.6}, SampleTest{"QueryTest.testRanksByStock", 0.8},
    SampleTest{"QueryTest.testSuggests", 0.2},
};

// Within 4% of its usual time, and the same whenever the demo is run.
double seconds_in(int run, const SampleTest& test) {
  const double noise = 0.96 + static_cast<double>(stable_hash(test.name, run) % 81) / 1000;
  return test.seconds * noise * (test.name == slowed_test && run >= slowed_at ? 3 : 1);
}

std::string junit_report(std::string_view label, std::span<const SampleTest> tests, int run,
                         std::string_view also_failing = {}) {
  std::string xml = fmt::format("<testsuite name=\"{}\">\n", label);
  for (const SampleTest& test : tests) {
    const bool is_broken = test.name == broken_test && run >= broken_at && run < fixed_at;
    const std::string_view failure = is_broken ? R"(<failure message="expected a total of 90.00, but it is 100.00"/>)"
                                     : test.name == also_failing
                                         ? R"(<failure message="expected a tax of 1.90, but it is 1.89"/>)"
                                         : "";
    xml += fmt::format("  <testcase name=\"{}\" time=\"{:.3f}\">{}</testcase>\n", test.name, seconds_in(run, test),
                       failure);
  }
  return xml + "</testsuite>\n";
}

std::string result_page(std::string_view label, std::span<const SampleTest> tests, int run) {
  std::string page = "Status\tTest\tStart time\tRun time\n";
  for (const SampleTest& test : tests) {
    const bool is_disabled = test.name == disabled_test && run >= disabled_at;
    page += fmt::format("{}\t{}\tMar 3, 9:{:02} AM\t{:.1f}s\n", is_disabled ? "Suppressed" : "Passed", test.name, run,
                        is_disabled ? 0 : seconds_in(run, test));
  }
  return page + fmt::format("1 – {0} of {0}\n\n{1} Target status: Passed\n", tests.size(), label);
}

}  // namespace

std::map<std::string, std::string> pages_of(int run) {
  return {{"/accounts", result_page("//shop/accounts:accounts_test", account_tests, run)},
          {"/checkout.xml", junit_report(checkout_target, checkout_tests, run)},
          {"/search", result_page("//shop/search:search_test", search_tests, run)}};
}

std::vector<PullRequest> pull_requests_after(int run) {
  if (run != broken_at) {
    return {};
  }
  return {{41, "Its job fails on the coupons too. That is not its author's doing, so the gate lets it through.",
           junit_report(checkout_target, checkout_tests, run)},
          {42, "This one breaks a test of its own, so the gate stops it before it merges.",
           junit_report(checkout_target, checkout_tests, run, "TaxTest.RoundsPerLine")}};
}

std::string_view event_before(int run) {
  switch (run) {
    case 1:
      return "All is well, so regressbot learns what is normal and says nothing.";
    case broken_at:
      return "A change breaks the coupons.";
    case disabled_at:
      return "Someone quietly disables a login test.";
    case slowed_at:
      return "The search index takes three times as long. Once could be noise, so regressbot waits to be sure.";
    case fixed_at:
      return "The coupons are fixed. It takes two passes to count.";
    default:
      return "";
  }
}

}  // namespace regressbot::cli::story
