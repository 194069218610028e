#include <algorithm>

#include "tests/fetchers/formats/outline.h"

namespace regressbot::testing {
namespace {

std::string go_bench(const std::string& lines) {
  return outline(read_bytes("pkg: shop\n" + lines + "PASS\nok  \tshop\t1.2s\n"));
}

TEST_CASE("a Go benchmark has the median of its repeats") {
  CHECK(go_bench("BenchmarkAdds-8 \t 10\t 900 ns/op\nBenchmarkAdds-8 \t 10\t 100 ns/op\t 16 B/op\n"
                 "BenchmarkAdds-8 \twarming up\n 10\t 200.0 ns/op\n") ==
        "shop (benchmarks) passed\n BenchmarkAdds passed 2e-07s\n");
}

TEST_CASE("a Go benchmark keeps its name on a machine with more or fewer processors") {
  for (const char* ending : {"", "-8", "-64"}) {
    CHECK(go_bench(
              replace_all("BenchmarkSize/n-8@ \t 1\t 1000 ns/op\nBenchmarkAdds@ \t 1\t 1000 ns/op\n", "@", ending)) ==
          "shop (benchmarks) passed\n BenchmarkSize/n-8 passed 1e-06s\n BenchmarkAdds passed 1e-06s\n");
  }
  CHECK_CONTAINS(go_bench("BenchmarkSize/n-8\nBenchmarkSize/n-8 \t 1\t 1000 ns/op\n"), "BenchmarkSize/n-8 passed");
}

TEST_CASE("the processor counts that -cpu lists are different benchmarks") {
  CHECK(go_bench("BenchmarkAdds-2 \t 1\t 2000 ns/op\nBenchmarkAdds-4 \t 1\t 1000 ns/op\n") ==
        "shop (benchmarks) passed\n BenchmarkAdds-2 passed 2e-06s\n BenchmarkAdds-4 passed 1e-06s\n");
}

TEST_CASE("a Go benchmark that fails has the name that it has when it passes") {
  const std::string failure = "BenchmarkB/small-8 \t--- FAIL: BenchmarkB/small-8\n    a_test.go:9: boom\n";
  CHECK_CONTAINS(go_bench("BenchmarkA-8 \t 1\t 1000 ns/op\n" + failure), " BenchmarkB/small failed");
  CHECK_CONTAINS(go_bench("goos: linux\ngoarch: amd64\n" + failure), " BenchmarkB/small failed");
  CHECK_CONTAINS(go_bench("BenchmarkA-8 \t 1\t 1000 ns/op\n--- FAIL: BenchmarkB/n-64\n"), " BenchmarkB/n-64 failed");
}

TEST_CASE("a Criterion program that panics has failed, and its other benchmarks are not missing") {
  CHECK(outline(read_bytes("adds   time:   [1.0 ms 2.0 ms 3.0 ms]\nBenchmarking pays\n"
                           "thread 'main' panicked at benches/b.rs:9:5:\nno till\n"
                           "error: bench failed, to rerun pass `--bench b`\n")) ==
        "benchmarks failed (incomplete): no till\n adds passed 0.002s\n");
}

TEST_CASE("a package that panics or does not build has failed, and its other benchmarks are not missing") {
  CHECK(outline(read_bytes("pkg: a\nBenchmarkAdds-2 \t 1\t 1000 ns/op\npanic: no till\nexit status 2\nFAIL\ta\t0.1s\n"
                           "FAIL\tb [build failed]\nok  \tc\t0.1s\n")) ==
        "a (benchmarks) failed (incomplete): panic: no till\n BenchmarkAdds passed 1e-06s\n"
        "b (benchmarks) failed (incomplete): FAIL\tb [build failed]\n");
}

TEST_CASE("a Go result that is split between events is read, and its package's tests are no benchmarks") {
  const Report report = read_bytes(R"({"Action":"pass","Package":"shop","Test":"TestAdds"}
{"Action":"output","Package":"shop","Output":"BenchmarkAd"}
{"Action":"output","Package":"tax","Output":"PASS\n"}
{"Action":"output","Package":"shop","Output":"ds-2 \t"}
{"Action":"output","Package":"shop","Output":"  50\t 3000 ns/op\n"}
{"Action":"pass","Package":"shop"}
)");
  CHECK(outline(report) == "shop (benchmarks) passed\n BenchmarkAdds passed 3e-06s\nshop passed\n TestAdds passed\n");
  CHECK(report.targets.at(0).benchmark);
  CHECK_FALSE(report.targets.at(1).benchmark);
}

TEST_CASE("Cargo's programs are targets, and both of Criterion's outputs are read") {
  CHECK(outline(read_bytes("     Running benches/cart.rs (target/release/deps/cart-0f1e2d3c4b5a6978)\n"
                           "test adds twice ... bench:       1,250 ns/iter (+/- 12)\n"
                           "test pays ... warming up\nbench:   30 ns/iter (+/- 1)\n"
                           "     Running benches/tax.rs (target/release/deps/tax-8796a5b4c3d2e1f0)\n"
                           "adds twice              time:   [1.1000 ms \x1B[1m1.2000 ms\x1B[0m 1.3000 ms]\n"
                           "                        change: [-1.0% +0.1% +1.2%] (p = 0.50 > 0.05)\n"
                           "a name too long for its line\n"
                           "                        time:   [900.00 ps 950.00 ps 1.0100 ns]\n")) ==
        "cart (benchmarks) passed\n adds twice passed 1.25e-06s\n pays passed 3e-08s\n"
        "tax (benchmarks) passed\n adds twice passed 0.0012s\n a name too long for its line passed 9.5e-10s\n");
}

TEST_CASE("the median is taken where a report has the mean too") {
  CHECK(outline(read_bytes(R"({"results": [{"command": "make", "mean": 3, "median": 2}]})")) ==
        "benchmarks passed\n make passed 2s\n");
  CHECK(outline(read_bytes(R"({"benchmarks": [{"fullname": "a.py::test_b", "stats": {"mean": 3, "median": 2}}]})")) ==
        "a.py (benchmarks) passed\n test_b passed 2s\n");
}

TEST_CASE("a JMH score in an unfamiliar unit is no time") {
  const Report report =
      read_bytes(R"([{"benchmark": "A.b", "mode": "avgt", "primaryMetric": {"score": 3, "scoreUnit": "B/op"}}])");
  CHECK(outline(report) == "A passed\n b [avgt] passed\n");
  CHECK_CONTAINS(report.warnings.at(0), "B/op");
}

TEST_CASE("the targets of every benchmark format are marked as benchmarks") {
  for (const char* file : {"recorded/go-bench.txt", "recorded/cargo-bench.txt", "recorded/hyperfine.json",
                           "recorded/pytest-benchmark.json", "written/jmh.json", "written/benchmarkdotnet.json"}) {
    const Report report = read_bytes(fixture(file));
    REQUIRE_FALSE(report.targets.empty());
    CHECK_MESSAGE(std::ranges::all_of(report.targets, &Target::benchmark), std::string(file));
  }
}

}  // namespace
}  // namespace regressbot::testing
