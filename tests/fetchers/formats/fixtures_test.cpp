#include <algorithm>
#include <set>

#include "tests/fetchers/formats/outline.h"

namespace regressbot::testing {
namespace {

struct Sample {
  std::string_view file;
  std::string_view format;
  std::string_view outline;
};

constexpr Sample recorded_samples[] = {
    {"pytest.xml", "junit", R"(
pytest failed
 test_cart.test_adds passed
 test_cart.test_rounds failed: AssertionError: wrong total
 test_cart.test_ships skipped: /home/ci/shop/test_cart.py:12: no carrier
)"},
    {"gtest.xml", "junit", R"(
Cart failed
 Cart.Adds passed
 Cart.Rounds failed: cart_gtest.cc:4
 Cart.Ships skipped: cart_gtest.cc:5
 Cart.DISABLED_Refunds skipped
)"},
    {"doctest.xml", "junit", R"(
./cart_doctest failed
 cart_doctest.cc.adds passed
 cart_doctest.cc.rounds failed: 2 == 3
)"},
    {"ctest-junit.xml", "junit", R"(
Linux-unknown failed (incomplete): refunds.refunds: Unable to find executable
 adds.adds passed
 rounds.rounds failed: wrong total
 ships.ships skipped
 refunds.refunds skipped: Unable to find executable
)"},
    {"node.xml", "junit", R"(
cart / empty passed
 test.costs #0 passed
cart failed
 test.adds passed
 test.rounds failed: wrong total
 test.ships skipped: no carrier
 test.refunds skipped: true
)"},
    {"ctest.xml", "ctest", R"(
tests failed (incomplete): refunds: Unable to find executable
 adds passed
 rounds failed: wrong total
 ships skipped: Disabled
 refunds skipped: Unable to find executable
)"},
    {"node.tap", "tap", R"(
tests failed
 cart > adds passed
 cart > rounds failed: wrong total
 cart > ships skipped: no carrier
 cart > refunds skipped
 cart > empty > costs #0 passed
)"},
    {"perl.tap", "tap", R"(
tests failed
 adds passed
 rounds failed: Failed test 'rounds'
 test 3 skipped: no carrier
 empty > costs nothing passed
 empty passed
)"},
    {"testng.xml", "testng", R"(
cart failed
 CartTest.adds passed
 CartTest.rounds failed: java.lang.AssertionError: wrong total
 CartTest.ships skipped: org.testng.SkipException: no carrier
)"},
    {"benchmark.json", "gbench", R"(
cart_benchmark failed
 adds/8/iterations:1000/repeats:2 passed
 adds/8/iterations:1000/repeats:2 passed
 adds/64/iterations:1000/repeats:2 passed
 rounds failed: wrong total
)"},
    {"go.jsonl", "gotest", R"(
example.com/shop/broken failed (incomplete): # example.com/shop/broken [example.com/shop/broken.test]
example.com/shop/cart failed
 TestAdds/twice passed
 TestAdds passed
 TestRounds failed: cart_test.go:6: wrong total
 TestShips skipped: cart_test.go:7: no carrier
example.com/shop/slow failed (incomplete): panic: test timed out after 1s
 TestQuick passed
 TestHangs unknown: did not finish
)"},
    {"gotestsum.jsonl", "gotest", R"(
example.com/shop/rerun flaky
 TestAdds passed
 TestSyncs failed: rerun_test.go:11: lock was busy
 TestSyncs passed retry
)"},
    {"go-bench.jsonl", "gotest", R"(
example.com/shop/bench (benchmarks) passed (incomplete)
 BenchmarkAdds passed
 BenchmarkSizes/items-8 passed
 BenchmarkSizes/items-64 passed
 BenchmarkChatty passed
example.com/shop/bench failed
 TestAdds passed
 TestAdds passed
 BenchmarkRounds failed: bench_test.go:15: wrong total
 BenchmarkShips skipped: bench_test.go:16: no carrier
)"},
    {"go-bench.txt", "gobench", R"(
example.com/shop/bench (benchmarks) failed (incomplete)
 BenchmarkAdds passed
 BenchmarkSizes/items-8 passed
 BenchmarkSizes/items-64 passed
 BenchmarkChatty passed
 BenchmarkRounds failed: bench_test.go:15: wrong total
)"},
    {"cargo-bench.txt", "cargo-bench", R"(
benchmarks failed
 adds passed
 rounds failed: wrong total
)"},
    {"hyperfine.json", "hyperfine", R"(
benchmarks passed
 sleep 0.01 passed
 sleep 0.02 passed
)"},
    {"pytest-benchmark.json", "pytest-benchmark", R"(
test_cart_speed.py (benchmarks) passed
 test_adds[8] passed
 test_adds[64] passed
)"},
    {"jest.json", "jest", R"(
cart.test.js failed
 cart adds passed
 cart rounds failed: Error: wrong total
 cart ships skipped
 cart refunds skipped
 cart splits passed
 cart syncs flaky: Error: lock was busy
unloadable.test.js failed (incomplete): Cannot find module './no-such-module' from 'unit/unloadable.test.js'
)"},
    {"vitest.json", "jest", R"(
cart.test.js failed
 cart adds passed
 cart rounds failed: Error: wrong total
 cart ships skipped
 cart refunds skipped
 cart splits passed
 cart syncs flaky: Error: lock was busy
unloadable.test.js failed (incomplete): Cannot find module './no-such-module'
)"},
    {"playwright.json", "playwright", R"(
cart.spec.js [desk] flaky
 adds passed
 checkout › rounds passed
 checkout › ships skipped: no carrier
 checkout › splits passed
 checkout › syncs flaky: Error: lock was busy
cart.spec.js [phone] failed
 adds passed
 checkout › rounds failed: Error: wrong total
 checkout › ships skipped: no carrier
 checkout › splits passed
 checkout › syncs passed
)"},
    {"playwright-unloadable.json", "playwright", R"(
unloadable.spec.js [desk] failed (incomplete): Error: Cannot find module './no-such-module'
unloadable.spec.js [phone] failed (incomplete): Error: Cannot find module './no-such-module'
)"},
    {"pytest-html.html", "pytest-html", R"(
test_unloadable.py failed (incomplete): ModuleNotFoundError: No module named 'no_such_module'
test_cart_page.py failed
 test_adds passed
 test_rounds failed: AssertionError: wrong total
 test_ships skipped: no carrier
 test_refunds passed
 test_syncs flaky: AssertionError: lock was busy
 test_closes failed: OSError: till is stuck
 TestTax::test_applies[<5%] passed
)"},
    {"gradle8-class.html", "table", R"(
shop.CartTest failed
 adds passed
 rounds failed: java.lang.AssertionError: wrong total
 ships skipped
)"},
    {"gradle8-index.html", "table", R"(
shop.CartTest failed (incomplete)
shop.TaxTest passed (incomplete)
)"},
    {"gradle9-class.html", "table", R"(
shop.CartTest failed
 adds passed
 rounds failed
 ships skipped
)"},
    {"gradle9-index.html", "table", R"(
shop.CartTest failed (incomplete)
shop.TaxTest passed (incomplete)
)"},
    {"bazel/events.json", "bep", R"(
//shop:crashing_test failed (incomplete)
 shop/crashing_test failed
//shop:flaky_test flaky (incomplete)
 shop/flaky_test failed
 shop/flaky_test passed retry
//shop:plain_test passed (incomplete)
 shop/plain_test passed cached
//shop:sharded_test failed (incomplete)
 shop/sharded_test passed #1
 shop/sharded_test failed #2
//shop:silent_sharded_test passed (incomplete)
 shop/silent_sharded_test passed #1
 shop/silent_sharded_test passed #2
//shop:unbuildable_test failed (incomplete): failed to build
//shop:unresolved_test failed (incomplete): failed to build
)"},
};

constexpr Sample written_samples[] = {
    {"page.txt", "page", R"(
//app/shop:cart_test failed
 Cart.adds passed 1.4s #1
 Cart.rounds_to_€ failed 65s #2
 Cart.ships skipped 0s #1
 Cart.pays by card passed 0.25s #2
)"},
    {"pytest-html-3.html", "pytest-html", R"(
tests/test_cart.py failed
 test_rounds failed 1.5s: AssertionError: wrong total
 test_syncs flaky 0.25s: OSError: lock was busy
 test_refunds skipped 0s: XFailed: [NOTRUN] it hangs
)"},
    {"jenkins-class.html", "table", R"(
CartTest failed
 adds passed 0.012s
 rounds failed 65s
 ships skipped 0s
)"},
    {"surefire.html", "table", R"(
shop.CartTest failed
 adds passed 0.5s
 rounds failed 1.5s: wrong total
 ships skipped 0s
)"},
    {"jmh.json", "jmh", R"(
shop.CartBench passed
 adds(items=8, kind=book) [thrpt] passed 2.5e-06s
 adds(items=8, kind=book) [sample] passed 2e-06s
 ships [avgt, 4 threads] passed 4e-08s
shop.TaxBench passed
 loads [ss] passed 90s
)"},
    {"benchmarkdotnet.json", "benchmarkdotnet", R"(
Shop.CartBench failed
 Adds(Items: 8) [.NET 8.0] passed 5e-08s
 Adds(Items: 8) [Runtime=.NET 9.0] passed 4e-08s
 Rounds failed: it has no measurements: it threw, or did not build
)"},
    {"ctrf.json", "ctrf", R"(
cart.spec.ts > cart failed
 adds passed 0.5s
 rounds failed 1.5s: wrong total �
 ships skipped 0s
 refunds unknown 0s
pay.spec.ts flaky
 pays flaky 0.02s
)"},
    {"gitlab.json", "gitlab", R"(
rspec failed
 Cart.adds passed 0.5s
 Cart.rounds failed 1.5s: wrong total
 ships skipped 0s
jest unknown (incomplete): JUnit XML parsing failed
)"},
    {"jenkins-matrix.json", "jenkins", R"(
shop.Cart [jdk=21,os=linux] failed
 shop.Cart.adds passed 0.5s
 shop.Cart.rounds failed 1.5s: java.lang.AssertionError: wrong total
shop.Cart [jdk=21,os=mac arm] flaky
 shop.Cart.adds flaky 0.25s: slow disk
 shop.Cart.ships skipped: no carrier
)"},
    {"mstest.trx", "trx", R"(
Shop.Tests.dll failed
 Shop.Cart.Adds (1) passed 0.5s
 Shop.Cart.Adds (2) passed 130.25s
 Shop.Cart.Rounds failed 1.5s: wrong total
 Shop.Cart.Ships skipped
)"},
    {"nunit2.xml", "nunit", R"(
Shop.Tests.dll failed
 Shop.Cart.Adds passed 0.5s
 Shop.Cart.Rounds failed 1.5s: wrong total
 Shop.Cart.Ships skipped: no carrier
 Shop.Cart.Refunds unknown
)"},
    {"nunit3.xml", "nunit", R"(
Shop.Tests.dll failed (incomplete): TearDown : the database is locked
 Shop.Cart.Adds passed 0.5s
 Shop.Cart.Pays passed 0.25s
 Shop.Cart.Ships skipped: no carrier
)"},
    {"xunit.xml", "xunit", R"(
Shop.Tests.dll failed
 Shop.Cart.Adds(count: 2) passed 0.5s
 Shop.Cart.rounds half up failed 1.5s: wrong total
 Shop.Cart.Ships skipped 0s: no carrier
Tax.Tests.dll failed (incomplete): the fixture threw
)"},
    {"resultstore.json", "resultstore", R"(
//shop:cart_test flaky
 Cart.Adds passed 0.5s #1 cached
 Ships skipped #1 cached
 Cart.Rounds failed #2: wrong total
 Cart.Rounds passed 1.5s #2 retry
//shop:pay_test [linux] failed (incomplete)
 shop/pay_test failed 300s: timed out
//shop:pay_test [mac] passed
 shop/pay_test passed 2s
//shop:tax_test failed (incomplete): failed to build
)"},
};

std::vector<std::pair<std::string, Sample>> all_samples() {
  std::vector<std::pair<std::string, Sample>> samples;
  for (const Sample& sample : recorded_samples) {
    samples.emplace_back(fixture("recorded/" + std::string(sample.file)), sample);
  }
  for (const Sample& sample : written_samples) {
    samples.emplace_back(fixture("written/" + std::string(sample.file)), sample);
  }
  return samples;
}

TEST_CASE("what real tools wrote is read exactly") {
  for (const Sample& sample : recorded_samples) {
    CAPTURE(sample.file);
    CHECK("\n" + untimed_outline(read_bytes(fixture("recorded/" + std::string(sample.file)))) == sample.outline);
  }
}

TEST_CASE("the written samples are read exactly") {
  for (const Sample& sample : written_samples) {
    CAPTURE(sample.file);
    CHECK("\n" + outline(read_bytes(fixture("written/" + std::string(sample.file)))) == sample.outline);
  }
}

TEST_CASE("every format is recognised from its content, and refused under another's name") {
  std::set<std::string> seen;
  for (const auto& [bytes, sample] : all_samples()) {
    const std::string format(sample.format);
    const auto read_as = [text = bytes](const std::string& name) {
      return formats::read_report(text, {.name = "in.txt", .format = name});
    };
    CHECK(read_as("").format == format);
    CHECK(read_as(format) == read_as(""));
    CHECK_CONTAINS(error_of([&] { read_as(format == "tap" ? "junit" : "tap"); }),
                   "it is " + (sample.file.ends_with(".html") ? "an HTML page" : format));
    seen.insert(format);
  }
  CHECK(std::ranges::equal(seen, formats::format_names()));
}

TEST_CASE("a report reads the same however it was saved or sent") {
  for (const auto& [bytes, sample] : all_samples()) {
    INFO(std::string(sample.file));
    const Report clean = read_bytes(bytes);
    CHECK(read_bytes("\uFEFF" + replace_all(bytes, "\n", "\r\n")) == clean);
    CHECK(read_bytes(replace_all(bytes, "\n", "\r")) == clean);
    CHECK(read_bytes("\n\n" + bytes + "\n\n") == clean);
    CHECK(read_bytes(as_utf16("\uFEFF" + bytes, false)) == clean);
    CHECK(read_bytes(as_utf16("\uFEFF" + bytes, true)) == clean);
    CHECK(read_bytes(gzip_of(bytes)) == clean);
    const formats::ByteStream byte_by_byte = [rest = std::string_view(bytes)](std::span<char> buffer) mutable {
      const size_t count = rest.copy(buffer.data(), 1);
      rest.remove_prefix(count);
      return count;
    };
    CHECK(formats::read_report(byte_by_byte, {.name = "in.txt"}) == clean);
  }
}

// A prefix that is taken as complete must have lost no result. Longer files are cut at every few bytes.
void check_every_cut(const std::string& bytes) {
  const Report whole = read_bytes(bytes);
  const auto statuses = [](const Report& report) {
    std::vector<Status> all;
    for (const Target& target : report.targets) {
      all.push_back(status_of(target));
      std::ranges::transform(target.cases, std::back_inserter(all), &Case::status);
    }
    return all;
  };
  for (size_t size = 0; size < bytes.size(); size += 1 + bytes.size() / 500) {
    try {
      const Report cut = read_bytes(std::string_view(bytes).substr(0, size));
      if (is_complete(cut) && statuses(cut) != statuses(whole)) {
        FAIL_CHECK("taken as whole when cut after: ",
                   bytes.substr(size - std::min<size_t>(size, 60), std::min<size_t>(size, 60)));
        return;
      }
    } catch (const InputError& error) {
      REQUIRE(std::string_view(error.what()).starts_with("in.txt"));
    }
  }
}

TEST_CASE("a report cut at any byte is refused or marked incomplete") {
  for (const auto& [bytes, sample] : all_samples()) {
    INFO(std::string(sample.file));
    if (sample.format != "gotest") {
      check_every_cut(bytes);
    }
  }
  // Nothing in a Go stream shows that another package was to follow, so single packages are cut here.
  const std::string packages = fixture("recorded/go.jsonl");
  std::string one_package;
  for (const std::string_view line : split(packages, '\n')) {
    one_package += contains(line, "shop/cart\"") ? std::string(line) + "\n" : "";
  }
  check_every_cut(one_package);
  check_every_cut(fixture("recorded/go-bench.jsonl"));
  for (const char* page : {"written/page.md", "written/page-table.html", "written/page-grid.html"}) {
    INFO(std::string(page));
    check_every_cut(fixture(page));
  }
}

TEST_CASE("an archive cut at any byte is refused or marked incomplete") {
  const NamedFiles files{{"a.xml", suite_of("<testcase name='a'/>")}, {"b.tap", "1..1\nnot ok 1\n"}};
  check_every_cut(zip_of(files));
  check_every_cut(tar_of(files));
  check_every_cut(gzip_of(tar_of(files)));
  check_every_cut(gzip_of(fixture("recorded/perl.tap")));
}

}  // namespace
}  // namespace regressbot::testing
