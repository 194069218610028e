#include <algorithm>

#include "core/utf8.h"
#include "tests/fetchers/formats/outline.h"

namespace regressbot::testing {
namespace {

void check_over_limit(const std::string& bytes, const Limits& limits, std::string_view setting) {
  CHECK_THROWS_AS(read_bytes(bytes, limits), OverLimit);
  const std::string error = refusal_of(bytes, limits);
  CHECK(error.starts_with("in.txt"));
  CHECK_CONTAINS(error, "(limits." + std::string(setting) + ")");
}

TEST_CASE("every format keeps the limits on tests and on names") {
  for (const char* folder : {"recorded", "written"}) {
    for (const auto& entry : std::filesystem::directory_iterator(project_file("tests/fixtures") / folder)) {
      const std::string bytes = contents_of(entry.is_directory() ? entry.path() / "events.json" : entry.path());
      INFO(entry.path().string());
      check_over_limit(bytes, {.tests = 1}, "tests");
      check_over_limit(bytes, {.name_size = 3}, "name_size");
    }
  }
}

TEST_CASE("input at a limit is read, and one step past it is refused") {
  const Limits defaults;
  const auto named = [](size_t size) { return suite_of("<testcase name='" + repeated("&lt;", size) + "'/>"); };
  CHECK(read_bytes(named(defaults.name_size)).targets.at(0).cases.at(0).name.size() == defaults.name_size);
  check_over_limit(named(defaults.name_size + 1), defaults, "name_size");
  check_over_limit(R"({"suites": [{"cases": [{"name": ")" + std::string(3 * defaults.name_size, 'n') + "\"}]}]}",
                   defaults, "name_size");

  const std::string three = suite_of(repeated("<testcase name='t'/>", 3));
  CHECK(count_cases(read_bytes(three, {.report_size = three.size(), .depth = 2, .tests = 3})) == 3);
  check_over_limit(three, {.report_size = three.size() - 1}, "report_size");
  check_over_limit(three, {.depth = 1}, "depth");
  check_over_limit(zip_of({{"a.xml", three}, {"b.xml", three}}), {.tests = 5}, "tests");
}

TEST_CASE("deep nesting is refused") {
  check_over_limit(repeated("<testsuite>", 100'000), {}, "depth");
  check_over_limit(repeated("<div>", 100'000), {}, "depth");
  check_over_limit("{\"test_suites\":" + repeated("[", 100'000), {}, "depth");
  std::string nested = suite_of("");
  for (int layer = 0; layer < 20; ++layer) {
    nested = zip_of({{"inner.zip", nested}});
  }
  CHECK_CONTAINS(refusal_of(nested), "archives are nested deeper than the limit");
}

TEST_CASE("each layer of compression counts") {
  std::string packed = suite_of("<testcase name='t'/>");
  for (int layer = 0; layer < 8; ++layer) {
    packed = gzip_of(packed);
  }
  CHECK(count_cases(read_bytes(packed)) == 1);
  CHECK_CONTAINS(refusal_of(gzip_of(packed)), "archives are nested deeper than the limit of 8");
  CHECK_CONTAINS(refusal_of(gzip_of(suite_of("")).substr(0, 20)), "a broken or cut-off archive");
}

TEST_CASE("a stream without end is refused") {
  const formats::ByteStream endless = [start = std::string_view("<testsuite>")](std::span<char> buffer) mutable {
    std::ranges::fill(buffer, ' ');
    start.remove_prefix(start.copy(buffer.data(), buffer.size()));
    return buffer.size();
  };
  CHECK_CONTAINS(error_of([&] { formats::read_report(endless, {.name = "pipe", .limits = {.report_size = 1 << 20}}); }),
                 "pipe: larger than the limit of 1,048,576 bytes (limits.report_size)");
}

TEST_CASE("what an archive unpacks to counts, even where it is no report") {
  const std::string zeros(size_t{1} << 20, '\0');
  const Limits limits{.unpacked_size = 3 << 19, .archive_entries = 3};
  check_over_limit(zip_of({{"a", zeros}, {"b", zeros}}), limits, "unpacked_size");
  check_over_limit(gzip_of(tar_of({{"a", zeros}, {"b", zeros}})), limits, "unpacked_size");
  check_over_limit(gzip_of(suite_of(std::string(2 << 20, ' '))), limits, "unpacked_size");
  check_over_limit(tar_of({{"a", ""}, {"b", ""}, {"c", ""}, {"d", ""}}), limits, "archive_entries");
}

TEST_CASE("a short file cannot make many long names") {
  const std::string methods = repeated("<test-method name='m' status='PASS'/>", 100);
  check_over_limit(
      "<testng-results><class name='" + std::string(1000, 'c') + "'>" + methods + "</class></testng-results>",
      {.report_size = 10'000}, "report_size");
}

TEST_CASE("long messages and output are cut, not refused") {
  const std::string log = "start " + repeated("é]> ", 600'000);
  const auto junit = [](const std::string& failure) {
    return suite_of("<testcase name='t'>" + failure + "</testcase><testcase name='next'/>");
  };
  for (const std::string& input : {
           junit("<failure message='" + log + "' type='x'/>"),
           junit("<failure>" + log + "</failure>"),
           junit("<failure><![CDATA[" + log + "]]></failure>"),
           R"({"suites": [{"cases": [{"name": "t", "status": "FAILED", "errorDetails": ")" + log +
               R"("}, {"name": "next"}]}]})",
           "1..2\nnot ok 1\n# " + log + "\nok 2 next\n",
       }) {
    const std::vector<Case> cases = read_bytes(input).targets.at(0).cases;
    REQUIRE(cases.size() == 2);
    CHECK(cases[0].message.starts_with("start é]> é"));
    CHECK(cases[0].message.size() <= kept_message_bytes);
    CHECK(is_valid_utf8(cases[0].message));
    CHECK(cases[1].name == "next");
  }
}

TEST_CASE("of a long log the end is kept") {
  const std::string log = repeated("chatter\n", 100'000) + "the cause";
  const Report report =
      read_bytes(suite_of("<testcase name='t'><failure/><system-out>" + log + "</system-out></testcase>"));
  CHECK(report.targets.at(0).cases.at(0).message.ends_with("chatter\nthe cause"));
}

TEST_CASE("a tag with a flood of attributes is refused") {
  std::string tag = "<testsuite";
  for (int i = 0; i < 50'000; ++i) {
    tag += " a" + std::to_string(i) + "=''";
  }
  CHECK_CONTAINS(refusal_of(tag + "/>"), "more than 1000 attributes");
}

}  // namespace
}  // namespace regressbot::testing
