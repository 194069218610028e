#include "daemon/judge/prepared_run.h"

#include <fmt/core.h>

#include "fetchers/formats/read.h"
#include "tests/support/checks.h"

namespace regressbot::testing {

TEST_CASE("a report that is numbered while it is read gives the same run as one that was read whole") {
  std::string xml = "<testsuites>";
  for (int suite = 0; suite < 60; ++suite) {
    xml += fmt::format("<testsuite name='s{}'>", suite % 50);  // the first ten come twice, with namesakes
    for (int test = 0; test < 300; ++test) {
      xml += fmt::format("<testcase name='t{}' time='0.{}'>{}</testcase>", test, suite,
                         (suite + test) % 97 == 0 ? "<failure message='no'/>" : "");
    }
    xml += "</testsuite>";
  }
  xml += "</testsuites>";
  const config::Source source{.name = "ci"};
  Catalog whole_names;
  const daemon::PreparedRun whole =
      daemon::prepare_run({.variant = "mac", .report = formats::read_report(xml, {})}, whole_names, source, {});

  Catalog names;
  daemon::RunPreparer preparer(names, source, "mac");
  Run rest{
      .variant = "mac",
      .report = formats::read_report(xml, {.take_target = [&](Target target) { preparer.add(std::move(target)); }})};
  CHECK(rest.report.targets.size() == 1);
  const daemon::PreparedRun streamed = std::move(preparer).finish(std::move(rest), {});
  CHECK(streamed.indexed.info.tests == 18'000);
  CHECK(streamed.indexed.info == whole.indexed.info);
  CHECK((streamed.indexed.results == whole.indexed.results));
  CHECK(streamed.part.digest == whole.part.digest);
}

}  // namespace regressbot::testing
