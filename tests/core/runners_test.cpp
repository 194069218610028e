#include <fmt/core.h>

#include "core/model/error_text.h"
#include "core/runners/reproduce.h"
#include "core/secret.h"
#include "core/url.h"
#include "tests/support/checks.h"
#include "tests/support/process.h"

namespace regressbot::testing {
namespace {

Finding finding_of(const std::string& target, const std::string& test, Runner runner = Runner::unknown,
                   const std::string& file = "") {
  return {.subject = {"", target, test}, .evidence = {.file = file, .runner = runner}};
}

std::string numbered_lines(const std::string& stem, int count) {
  std::string lines;
  for (int i = 0; i < count; ++i) {
    lines += fmt::format("{} {}\n", stem, i);
  }
  return lines;
}

}  // namespace

TEST_CASE("each runner's test has the command that runs it") {
  const std::vector<std::pair<Finding, std::string>> commands{
      {finding_of("pytest", "tests.test_cart.test_total[1.5]"), "pytest 'tests/test_cart.py::test_total[1.5]'"},
      {finding_of("pytest", "tests.test_cart.TestA.TestB.test_x", Runner::pytest, "api/tests/test_cart.py"),
       "pytest api/tests/test_cart.py::TestA::TestB::test_x"},
      {finding_of("pytest", "tests.test_cart", Runner::pytest, "tests/test_cart.py"), "pytest tests/test_cart.py"},
      {finding_of("pytest", "tests.test_ids.test_id[a.py::b]"), "pytest 'tests/test_ids.py::test_id[a.py::b]'"},
      {finding_of("cart", "cart a > b.cart a > b", Runner::jest), "npx jest -t '^cart a > b$'"},
      {finding_of("//shop:cart_test", "Cart.Adds"),
       "bazel test //shop:cart_test --test_filter=Cart.Adds --nocache_test_results"},
      {finding_of("//shop:cart_test", "shop/cart_test"), "bazel test //shop:cart_test --nocache_test_results"},
      {finding_of("example.com/shop/cart", "example.com/shop/cart.TestEmpties/a+b"),
       R"(go test -count=1 example.com/shop/cart -run '^TestEmpties$/^a\+b$')"},
      {finding_of("Sizes/Cart", "Sizes/Cart.Adds/3", Runner::googletest),
       R"("$TEST_BINARY" --gtest_filter=Sizes/Cart.Adds/3)"},
      {finding_of("Linux", "cart.adds.cart.adds", Runner::ctest),
       R"(ctest --test-dir build --output-on-failure -R '^cart\.adds$')"},
      {finding_of("shop.PriceTest", "shop.PriceTest.discounts{Coupon}[1]"),
       "mvn test -Dsurefire.failIfNoSpecifiedTests=false -Dtest='shop.PriceTest#discounts'"},
      {finding_of("shop.CartTest", "shop.CartTest.empties()"), "./gradlew test --tests shop.CartTest.empties"},
      {finding_of("shop.PriceTest", "shop.PriceTest.[1] 2.5", Runner::gradle), "./gradlew test --tests shop.PriceTest"},
      {finding_of("cart", "cart adds (2).cart adds (2)", Runner::jest), R"(npx jest -t '^cart adds \(2\)$')"},
      {finding_of("cart.test.mjs", "cart.test.mjs.cart > adds", Runner::vitest),
       "npx vitest run cart.test.mjs -t '^cart adds$'"},
      {finding_of("shop", "shop.cart::tests::adds"), "cargo test -- --exact cart::tests::adds"},
      {finding_of("app", "test7"), ""}};
  for (const auto& [finding, command] : commands) {
    CHECK(reproduce_command(finding) == command);
  }
}

TEST_CASE("a test's name reaches the source's own command as one word, however that quotes it") {
  const std::string name = R"sh(it's "$(echo x)" `echo y`; \ *)sh";
  for (const char* custom : {"printf %s {test}", "printf %s '{test}'", R"(printf %s "{test}")"}) {
    CHECK(run_process({.arguments = {"sh", "-c", reproduce_command(finding_of("app", name), custom)}}).out == name);
  }
  CHECK(reproduce_command(finding_of("app", "two\nlines"), "make T={test}").empty());
  CHECK_CONTAINS(fault_in_reproduce("make T={tset}").value_or(""), "{tset} is not one of");
}

TEST_CASE("a long error keeps its start, its cause and its end") {
  const std::string error = "could not start\n" + numbered_lines("\tat shop.Frame", 300) +
                            "Caused by: java.io.IOException: disk is gone\n" + numbered_lines("\tat shop.Disk", 300) +
                            std::string(captured_output_heading) + "\nseed 4711";
  const std::string kept = cut_error(error, 4096);
  CHECK(kept.size() <= 4096);
  CHECK(kept.starts_with("could not start\n\tat shop.Frame 0\n"));
  CHECK_CONTAINS(kept, "…\nCaused by: java.io.IOException: disk is gone\n");
  CHECK(kept.ends_with("seed 4711"));
  CHECK(cut_error(without_captured_output(kept), 600, 4) ==
        "could not start\n\tat shop.Frame 0\n…\nCaused by: java.io.IOException: disk is gone\n\tat shop.Disk 0\n…");
}

TEST_CASE("passwords in URLs and well-known tokens are masked, and look-alikes are not") {
  CHECK(redact("postgres://app:hunter@22@db.example/shop") == "postgres://app:***@db.example/shop");
  CHECK(redact("got ghp_" + std::string(36, 'a') + " and AKIA" + std::string(16, 'B')) == "got *** and ***");
  CHECK(redact("Authorization: Bearer abc.def-ghi") == "Authorization: Bearer ***");
  CHECK(redact("it ends:\nMIIEv+/aa\nQw==\n-----END RSA PRIVATE KEY-----\nseed 1") == "it ends:\n***\nseed 1");
  for (const char* plain : {"http://host:8080/a@b", "ssh://git@host/x", "task-runner-with-a-rather-long-name-indeed"}) {
    CHECK(redact(plain) == plain);
  }
  CHECK(without_credentials("https://ci.example/r?buildKey=A-1&author=ann&api_key=k&authorization=x&sig=s") ==
        "https://ci.example/r?buildKey=A-1&author=ann");
}

TEST_CASE("a short-lived secret is masked only while it is held") {
  std::optional<Secret> token = Secret::short_lived("expires-in-an-hour");
  CHECK(redact("expires-in-an-hour") == "***");
  token.reset();
  CHECK(redact("expires-in-an-hour") == "expires-in-an-hour");
}

}  // namespace regressbot::testing
