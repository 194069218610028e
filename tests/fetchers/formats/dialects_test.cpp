#include "fetchers/formats/durations.h"
#include "fetchers/formats/names.h"
#include "fetchers/formats/scan/xml_values.h"
#include "tests/fetchers/formats/outline.h"

namespace regressbot::testing {
namespace {

using Stories = std::initializer_list<std::pair<std::string, std::string_view>>;

void check_outlines(Stories stories) {
  for (const auto& [input, expected] : stories) {
    INFO(std::string(input));
    CHECK(outline(read_bytes(input)) == expected);
  }
}

TEST_CASE("a JUnit case's status comes from its children and attributes") {
  const std::pair<std::string_view, std::string_view> stories[] = {
      {"status='run' result='completed'>", "passed"},
      {"status='notrun' result='suppressed'>", "skipped"},
      {"status='run' result='skipped'>", "skipped"},
      {"status='disabled'>", "skipped"},
      {"status='failed'>", "failed"},
      {"result='interrupted'>", "unknown"},
      {"status='7'>", "passed"},
      {"><error type='Boom'/>", "failed: Boom"},
      {"><skipped message='later'/><failure message='now'/>", "failed: now"},
      {"><failure>now</failure><skipped/>", "failed: now"},
      {"><flakyFailure message='once'><stackTrace>x</stackTrace></flakyFailure>", "flaky: once"},
      {"><rerunFailure message='again'/><failure message='first'/>", "failed: first"},
      {"><failure message='Failed'/><system-out>why</system-out>", "failed: why"},
      {"><system-err>noise</system-err>", "passed"},
  };
  for (const auto& [rest, expected] : stories) {
    INFO(std::string(rest));
    const std::string text = outline(read_bytes(suite_of("<testcase name='t' " + std::string(rest) + "</testcase>")));
    CHECK(split(text, '\n').at(1) == " t " + std::string(expected));
  }
}

TEST_CASE("a JUnit report's targets are its suites") {
  check_outlines({
      {"<testsuite><testcase classname='A'/><testcase/></testsuite>", "tests passed\n A passed\n (no name) passed\n"},
      {"<testsuites name='all'><testcase name='t'/></testsuites>", "tests passed\n t passed\n"},
      {suite_of("<testsuite name='A\\B'><testcase name='t'/></testsuite>"), "A\\B passed\n t passed\n"},
      {"<testsuite name='s' tests='9' failures='9'><testcase name='t'/></testsuite>", "s passed\n t passed\n"},
      {"<testsuite name='s' tests='9'/>", ""},
      {"<testsuite name='s' errors='1'/>", "s failed (incomplete): the suite reports 1 failure and lists no test\n"},
      {suite_of("<testcase name='t'/><error>crash</error>"), "s failed (incomplete): crash\n t passed\n"},
      {"<?xml version='1.0'?>" + suite_of("<testcase name='a'/>") + "\r\n<?xml version='1.0'?>\n" +
           suite_of("<testcase name='b'/>") + "done<!-- end -->",
       "s passed\n a passed\ns passed\n b passed\n"},
  });
}

TEST_CASE("a target's name is the same in every run") {
  CHECK(formats::stable_name("Smoke 2026-12-01T03:00:00.120Z") == "Smoke");
  CHECK(formats::stable_name("run_20261201_030000_api") == "run_api");
  CHECK(formats::stable_name("suite-7c1c2271-f338-4c4a-9d67-1407deef4805") == "suite");
  CHECK(formats::stable_name("/tmp/tmp.yKrO2W/tests/a.js") == "tests/a.js");
  CHECK(formats::stable_name("//api/2024-01-15:v2_test") == "//api/2024-01-15:v2_test");
}

TEST_CASE("XML that a strict parser would refuse is read") {
  const auto name_in = [](const std::string& start, const std::string& name) {
    return read_bytes(start + suite_of("<testcase name='" + name + "'/>")).targets.at(0).cases.at(0).name;
  };
  CHECK(name_in("", "a\x1B&#0;&#x1f;&#10;b") == "a␛␀␟\nb");
  CHECK(name_in("", "&#xD83D;&#xDE00;&#55357;&#xFFFF;&amp;#1;") == "😀��&#1;");
  CHECK(name_in("<!-- licence --> <?xml version='1.1' encoding='UTF-16 LE'?>", "é") == "é");
  CHECK(name_in("<!DOCTYPE testsuite SYSTEM 'absent.dtd'>", "a") == "a");
}

TEST_CASE("nothing is damaged where one piece of a stream ends and the next begins") {
  constexpr size_t piece = size_t{128} << 10;
  const std::string record = "<testcase name='é&#xD83D;&#xDE00;&#1;'><error><![CDATA[a]b]]></error></testcase>\r\n";
  for (size_t shift = 0; shift < record.size() + 24; ++shift) {
    REQUIRE(outline(read_bytes(suite_of(std::string(piece - shift, ' ') + record))) == "s failed\n é😀␁ failed: a]b\n");
  }
}

TEST_CASE("broken XML and JSON are refused with the line and the cause") {
  CHECK_CONTAINS(refusal_of("<testsuite>\n<testcase name='a'>\n</testsuite>"), "in.txt: line 3: not well-formed XML");
  CHECK(refusal_of("<testsuite>\n<testcase name='a'>\n<fail") ==
        "in.txt: line 3: cut off: the XML ends inside <testcase>");
  CHECK_CONTAINS(refusal_of("<!DOCTYPE a [<!ENTITY e SYSTEM 'other.xml'>]>" + suite_of("&e;")),
                 "declares an XML entity");
  CHECK_CONTAINS(refusal_of("{\"test_suites\": [\n{\"name\" 1}]}"), "in.txt: line 2: not valid JSON");
  CHECK(refusal_of("{\"test_suites\": [\n{\"na") == "in.txt: line 2: cut off: the JSON does not end");
  CHECK_CONTAINS(refusal_of("<project><assembly/></project>"), "it is XML that starts with <project>");
  CHECK_CONTAINS(error_of([] { formats::read_report("", {.format = "junt"}); }),
                 "unknown format 'junt'; the formats are benchmarkdotnet, bep, ");
}

TEST_CASE("times are read in any locale") {
  const std::pair<const char*, double> times[] = {{"1,234.56", 1234.56},  {"0,288", 0.288},      {"1.234,5", 1234.5},
                                                  {"1,234,567", 1234567}, {" 2e-3 ", 0.002},     {"1,5s", 1.5},
                                                  {"1m 5s", 65},          {"00:02:10.5", 130.5}, {"1.00:00:01", 86401}};
  for (const auto& [text, seconds] : times) {
    CHECK_MESSAGE(formats::parse_amount(text) == seconds, std::string(text));
  }
  for (const char* text : {"", "NaN", "soon", "1.2.3", "1:-2", "1e999"}) {
    CHECK_FALSE_MESSAGE(formats::parse_amount(text), std::string(text));
  }
}

TEST_CASE("a negative or unreadable time is absent, with one warning") {
  const Report report =
      read_bytes(suite_of("<testcase name='a' time='-1'/><testcase name='b' time='x'/><testcase name='c' time=''/>"));
  CHECK(outline(report) == "s passed\n a passed\n b passed\n c passed\n");
  CHECK(report.warnings == std::vector<std::string>{"in.txt: left out 2 negative or unreadable times, such as \"-1\""});
}

TEST_CASE("TAP streams") {
  check_outlines({
      {"> shop test\n\n1..3\nok 1 a \\# b # time=20ms\nnot ok 2 #TODO soon\nok 3 c in 5ms\n",
       "tests passed\n a # b passed 0.02s\n test 2 skipped: soon\n c passed 0.005s\n"},
      {"1..2\nnot ok 1 - a\n  ---\n  diff: |\n    ok 7\n    ...\n  message: 'odd'\n  ...\nok 2 - b\n",
       "tests failed\n a failed: odd\n b passed\n"},
      {"1..0 # SKIP no database\n", "tests skipped: SKIP no database\n"},
      {"1..2\nok 1 - a\n", "tests failed (incomplete): stops after 1 of 2 planned tests\n a passed\n"},
      {"ok 1 - a\nBail out! no disk\n", "tests failed (incomplete): Bail out! no disk\n a passed\n"},
      {"ok 1 - a\n", "tests unknown\n a passed\n"},
  });
}

TEST_CASE("Go streams") {
  const std::string run = R"({"Action":"run","Package":"p","Test":"T"})"
                          "\n";
  const std::string pass = R"({"Action":"pass","Package":"p","Test":"T","Elapsed":0.5})"
                           "\n";
  const std::string end = R"({"Action":"pass","Package":"p"})"
                          "\n";
  check_outlines({
      {"go: downloading x\n" + run + "{stray}\n" + pass + end + "FAIL\tq [build failed]\n",
       "p passed\n T passed 0.5s\nq failed (incomplete): FAIL\tq [build failed]\n"},
      {run + pass + R"({"Action":"output","Package":"p","Output":"ok  \tp\t(cached)\n"})" + "\n" + end,
       "p passed\n T passed 0.5s cached\n"},
      {run + pass + replace_all(end, "pass", "fail"), "p failed (incomplete)\n T passed 0.5s\n"},
      {run + pass, "p unknown (incomplete)\n T passed 0.5s\n"},
      {"[" + run + "," + pass + "," + end + "]", "p passed\n T passed 0.5s\n"},
      {replace_all(run + pass + end, "{", "{\n  "), "p passed\n T passed 0.5s\n"},
      {replace_all(end, "pass", "skip"), ""},
  });
}

TEST_CASE("a run that failed with no failing case is a failed target") {
  check_outlines({
      {"<TestRun><Results><UnitTestResult testName='a' outcome='Passed'/></Results><ResultSummary "
       "outcome='Failed'><RunInfos>"
       "<RunInfo outcome='Error'><Text>the host crashed</Text></RunInfo></RunInfos></ResultSummary></TestRun>",
       "tests failed (incomplete): the host crashed\n a passed\n"},
      {"<testng-results><test name='t'><class name='C'><test-method name='up' is-config='true' "
       "status='FAIL'><exception>"
       "<message>no disk</message></exception></test-method><test-method name='a' "
       "status='SKIP'/></class></test></testng-results>",
       "t failed (incomplete): C.up: no disk\n C.a skipped\n"},
  });
}

TEST_CASE("a TestNG method that passes on a retry is flaky") {
  check_outlines(
      {{"<testng-results><test name='t'><class name='C'><test-method name='a' status='SKIP' retried='true'/>"
        "<test-method name='a' status='PASS' duration-ms='20'/></class></test></testng-results>",
        "t flaky\n C.a skipped\n C.a flaky 0.02s\n"}});
}

TEST_CASE("benchmark times are in seconds, and their targets say what they are") {
  const Report report =
      read_bytes(R"({"context": {}, "benchmarks": [{"name": "a", "real_time": 42, "time_unit": "us", "rate": NaN},
    {"name": "b", "real_time": 7, "rate": -Infinity}, {"name": "b_stddev", "real_time": 1}]})");
  CHECK(outline(report) == "tests passed\n a passed 4.2e-05s\n b passed 7e-09s\n");
  CHECK(report.targets.at(0).benchmark);
}

TEST_CASE("a matrix child without results makes a Jenkins report incomplete") {
  const Report report =
      read_bytes(R"({"childReports": [{"child": {"url": "https://ci.example/job/a/os=mac/7/"}, "result": null}]})");
  CHECK_FALSE(report.complete);
  CHECK_CONTAINS(report.warnings.at(0), "os=mac");
}

TEST_CASE("a ResultStore export tells of its run and links each target's page") {
  const Report report = read_bytes(fixture("written/resultstore.json"));
  CHECK(report.run == RunFacts{"5f0c", parse_time("2026-12-01T03:00:00.120Z"), "0a1b2c3"});
  CHECK(report.targets.at(0).url ==
        "https://source.cloud.google.com/results/invocations/5f0c/targets/%2F%2Fshop:cart_test/tests");
  CHECK(formats::read_report("{}", {.format = "resultstore"}).targets.empty());
}

TEST_CASE("the values of any XML document can be visited by path") {
  std::string seen;
  formats::visit_xml_values(
      "<a xmlns='urn:x'><b><c>1 &amp; 2</c></b><d/></a>", {},
      [&](std::string_view path, std::string_view text) { seen.append(path).append("=").append(text).append(";"); });
  CHECK(seen == "a/b/c=1 & 2;a/b=;a/d=;a=;");
}

}  // namespace
}  // namespace regressbot::testing
