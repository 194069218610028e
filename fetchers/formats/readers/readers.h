#pragma once

#include "fetchers/formats/file_head.h"
#include "fetchers/formats/report_builder.h"
#include "fetchers/formats/scan/text_stream.h"

namespace regressbot::formats {

struct Format {
  std::string_view name;
  Syntax syntax;  // if the user names the format, anything in this syntax is tried
  bool (*recognises)(const FileHead&);
  void (*read)(TextStream&, ReportBuilder&);
};

// CTest lists a test that did not build as skipped, in its own XML and in JUnit, with this reason.
inline constexpr std::string_view ctest_not_built = "Unable to find executable";

// Each is defined in the file of its name, or in page/page.cpp if it is a page, and listed in document.cpp.
extern const Format benchmarkdotnet_format;
extern const Format bep_format;
extern const Format cargo_bench_format;
extern const Format ctest_format;
extern const Format ctrf_format;
extern const Format gbench_format;
extern const Format gitlab_format;
extern const Format gobench_format;
extern const Format gotest_format;
extern const Format hyperfine_format;
extern const Format jenkins_format;
extern const Format jest_format;
extern const Format jmh_format;
extern const Format junit_format;
extern const Format nunit_format;
extern const Format page_format;
extern const Format playwright_format;
extern const Format pytest_benchmark_format;
extern const Format pytest_html_format;
extern const Format resultstore_format;
extern const Format table_format;
extern const Format tap_format;
extern const Format testng_format;
extern const Format trx_format;
extern const Format xunit_format;

}  // namespace regressbot::formats
