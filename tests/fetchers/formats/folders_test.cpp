#include <chrono>

#include "tests/fetchers/formats/outline.h"

namespace regressbot::testing {
namespace {

namespace fs = std::filesystem;

std::string one_case(std::string_view name, std::string_view inside = "") {
  return suite_of("<testcase name='" + std::string(name) + "'>" + std::string(inside) + "</testcase>");
}

// The same files as a folder, a zip, a tar and a tar.gz.
std::vector<Report> read_every_way(const NamedFiles& files, const formats::ReadOptions& options = {.name = "run"}) {
  const Scratch scratch;
  for (const auto& [name, bytes] : files) {
    scratch.write(name, bytes);
  }
  return {fetchers::read_path(scratch.path(), options), formats::read_report(zip_of(files), options),
          formats::read_report(tar_of(files), options), formats::read_report(gzip_of(tar_of(files)), options)};
}

void age(const fs::path& file, std::chrono::hours by) { fs::last_write_time(file, fs::last_write_time(file) - by); }

TEST_CASE("files that are not reports are passed over") {
  for (const Report& report : read_every_way({{"10/junit.xml.gz", gzip_of(one_case("b"))},
                                              {"9/junit.xml", one_case("a")},
                                              {"more.zip", zip_of({{"cart.tap", "1..1\nok 1 c\n"}})},
                                              {"app.jar", zip_of({{"sample.xml", one_case("never")}})},
                                              {"pom.xml", "<project><name>"},
                                              {"coverage.html", "<html><table><tr><td>Passed<td>90%</table>"},
                                              {"package.json", R"({"name": "shop"})"},
                                              {"build.log", "compiling\nPassed\tlint\nlinking\ndone\n"},
                                              {"logo.png", std::string("\x89PNG\0\0\0\1", 8)},
                                              {"stamp", ""}})) {
    CHECK(outline(report) == "s passed\n a passed\ns passed\n b passed\ncart passed\n c passed\n");
    CHECK(report.complete);
    CHECK(report.warnings.empty());
  }
}

TEST_CASE("a broken report is named, and makes the run incomplete") {
  for (const char* broken : {"<testsuite><testcase name='lost'/>", "<?xml version='1.0'?><tests", ""}) {
    for (const Report& report : read_every_way({{"a.xml", one_case("a")}, {"sub/b.xml", broken}})) {
      CHECK(outline(report) == "s passed\n a passed\n");
      CHECK_FALSE(report.complete);
      CHECK_CONTAINS(report.warnings.at(0), "run/sub/b.xml: ");
    }
  }
}

TEST_CASE("a folder or archive with no readable report is refused") {
  CHECK(refusal_of(zip_of({{"notes.txt", "hello"}})) == "in.txt: no test report among its 1 file");
  CHECK_CONTAINS(refusal_of(zip_of({{"a.xml", "<testsuite>"}})), "in.txt/a.xml: line 1: cut off");
  const Scratch scratch;
  CHECK_THROWS_AS(fetchers::read_path(scratch.path(), {}), formats::NotAReport);
  CHECK_CONTAINS(error_of([&] { fetchers::read_path(scratch / "absent.xml", {}); }), "absent.xml: No such file");
}

TEST_CASE("a file's path can give its variant") {
  const auto first_folder = [](std::string_view path) { return std::string(split(path, '/').front()); };
  for (const Report& report :
       read_every_way({{"linux/a.xml", one_case("a")}, {"mac/a.xml", one_case("a")}}, {.variant_of = first_folder})) {
    CHECK(outline(report) == "s [linux] passed\n a passed\ns [mac] passed\n a passed\n");
  }
}

TEST_CASE("a folder is read once, whatever links to it, and without hidden folders and packages") {
  const Scratch scratch;
  scratch.write("run/a.xml", one_case("a"));
  scratch.write(".git/a.xml", one_case("hidden"));
  scratch.write("node_modules/a.xml", one_case("installed"));
  fs::create_directory_symlink("run", scratch / "latest");
  fs::create_directory_symlink("..", scratch / "run/up");
  fs::create_symlink("nowhere", scratch / "dangling.xml");
  const Report report = fetchers::read_path(scratch.path(), {});
  CHECK(outline(report) == "s passed\n a passed\n");
  CHECK(report.complete);
  CHECK_THROWS_AS(fetchers::read_path(scratch.path(), {.limits = {.archive_entries = 2}}), OverLimit);
}

TEST_CASE("Bazel's event file is read with the test.xml files that it names, and no others") {
  const fs::path folder = project_file("tests/fixtures/recorded/bazel");
  const Report report = fetchers::read_path(folder / "events.json", {});
  CHECK("\n" + untimed_outline(report) == R"(
//shop:crashing_test failed (incomplete)
 shop/crashing_test failed: exited with error code 3
//shop:flaky_test flaky
 Cart.Pays failed: wrong total
 Cart.Pays passed retry
//shop:plain_test passed
 shop/plain_test passed cached
//shop:sharded_test failed
 Cart.Adds passed #1
 Cart.Rounds failed #2: wrong total
//shop:silent_sharded_test passed
 shop/silent_sharded_test passed #1
 shop/silent_sharded_test passed #2
//shop:unbuildable_test failed (incomplete): failed to build
//shop:unresolved_test failed (incomplete): failed to build
)");
  CHECK_CONTAINS(report.targets.front().cases.at(0).message, "out of cheese");
  CHECK_CONTAINS(report.targets.back().message, "no such package 'nowhere'");
  CHECK(report.complete);
  CHECK(report.run.commit == "0a1b2c3d4e5f");
  CHECK(report.run.id.size() == 36);
  CHECK(report.run.time > parse_time("2026-01-01"));
  CHECK(outline(fetchers::read_path(folder, {})) == outline(report));
}

TEST_CASE("bazel-testlogs alone gives labels, shards and retries") {
  const std::string text =
      untimed_outline(fetchers::read_path(project_file("tests/fixtures/recorded/bazel/bazel-testlogs"), {}));
  CHECK_CONTAINS(text, "//shop:flaky_test flaky\n Cart.Pays failed: wrong total\n Cart.Pays passed retry\n");
  CHECK_CONTAINS(text, "//shop:sharded_test failed\n Cart.Adds passed #1\n Cart.Rounds failed #2: wrong total\n");
  CHECK_CONTAINS(text, "//shop:retired_test passed\n");
}

TEST_CASE("in a copy of the testlogs, only each target's newest set of files counts") {
  const Scratch scratch;
  age(scratch.write("a/b/test.xml", one_case("stale", "<failure/>")), std::chrono::hours(1));
  scratch.write("a/b/test.log", "1..1\nok 1 printed\n");
  for (const std::string run : {"a/b/shard_2_of_2_run_1_of_2", "a/b/shard_2_of_2_run_2_of_2", "external/lib/top"}) {
    scratch.write(run + "/test.xml", one_case("t"));
    scratch.write(run + "/test.log", "");
  }
  CHECK(outline(fetchers::read_path(scratch.path(), {})) ==
        "//a:b passed\n t passed #2\n t passed #2\n@lib//:top passed\n t passed\n");
}

TEST_CASE("a crash that a retry made good is flaky, not failed") {
  const NamedFiles files{{"testlogs/a/b/test_attempts/attempt_1.xml", one_case("a/b", "<error/>")},
                         {"testlogs/a/b/test.xml", one_case("t")}};
  for (const Report& report : read_every_way(files)) {
    CHECK(outline(report) == "//a:b flaky\n t passed\n");
  }
}

std::string passing_result(const fs::path& test_xml, const std::string& configuration = "c1") {
  return R"({"id": {"testResult": {"label": "@@//a:b", "configuration": {"id": ")" + configuration +
         R"("}}}, "lastMessage": true, "testResult": {"status": "PASSED", "testAttemptDurationMillis": "1500",)" +
         R"("testActionOutput": [{"name": "test.xml", "uri": "file://)" + replace_all(test_xml.string(), " ", "%20") +
         "\"}]}}\n";
}

TEST_CASE("a test.xml that is not this invocation's is left out") {
  const Scratch scratch;
  const fs::path events =
      scratch.write("events.json", passing_result(scratch.write("my logs/test.xml", one_case("t"))));
  REQUIRE(outline(fetchers::read_path(events, {})) == "//a:b passed\n t passed\n");

  SUBCASE("written later") { age(events, std::chrono::hours(1)); }
  SUBCASE("at odds with the event") { scratch.write("my logs/test.xml", one_case("t", "<failure/>")); }
  SUBCASE("no report") { scratch.write("my logs/test.xml", "a secret"); }
  SUBCASE("gone") { fs::remove(scratch / "my logs/test.xml"); }

  const Report report = fetchers::read_path(events, {});
  CHECK(outline(report) == "//a:b passed (incomplete)\n a/b passed 1.5s\n");
  REQUIRE(report.warnings.size() == 1);
  CHECK_CONTAINS(report.warnings[0], "could not get 1 test.xml file");
}

TEST_CASE("an event file that came over the network opens no local file") {
  const Scratch scratch;
  CHECK(outline(read_bytes(passing_result(scratch.write("test.xml", one_case("t"))))) ==
        "//a:b passed (incomplete)\n a/b passed 1.5s\n");
}

TEST_CASE("several configurations of a target are its variants") {
  const Report report =
      read_bytes(R"({"id": {"configuration": {"id": "c1"}}, "configuration": {"mnemonic": "k8-opt"}})" +
                 passing_result("/absent.xml", "c1") + passing_result("/absent.xml", "c2"));
  CHECK(report.targets.at(0).variant == "k8-opt");
  CHECK(report.targets.at(1).variant == "c2");
}

}  // namespace
}  // namespace regressbot::testing
