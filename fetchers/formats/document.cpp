#include "fetchers/formats/document.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "core/pattern.h"
#include "core/text.h"
#include "core/utf8.h"
#include "fetchers/formats/limit_errors.h"
#include "fetchers/formats/other_output.h"
#include "fetchers/formats/readers/readers.h"

namespace regressbot::formats {
namespace {

// The first format that recognises a file reads it, so those with the loosest tests come last. The reader
// of `page` takes all HTML, and tells the kinds of page apart.
constexpr std::array all_formats{
    &junit_format,       &trx_format,
    &nunit_format,       &xunit_format,
    &testng_format,      &ctest_format,
    &gotest_format,      &bep_format,
    &resultstore_format, &jenkins_format,
    &gitlab_format,      &ctrf_format,
    &gbench_format,      &jest_format,
    &playwright_format,  &pytest_benchmark_format,
    &jmh_format,         &benchmarkdotnet_format,
    &hyperfine_format,   &tap_format,
    &page_format,        &pytest_html_format,
    &table_format,       &gobench_format,
    &cargo_bench_format,
};

std::string describe(const FileHead& file_head) {
  if (std::string known = describe_other_output(file_head); !known.empty()) {
    return known;
  }
  switch (file_head.syntax) {
    case Syntax::xml:
      return fmt::format("XML that starts with <{}>", printable(shorten(file_head.root, 60)));
    case Syntax::html:
      return "an HTML page";
    case Syntax::binary:
      return std::string(binary_cause);
    case Syntax::json:
    case Syntax::text:
      break;
  }
  const std::string start = replace_all(printable(shorten(trim(file_head.head), 60)), "  ", "");
  return fmt::format("{} that starts with \"{}\"", file_head.syntax == Syntax::json ? "JSON" : "text", start);
}

// A tool that is killed while it writes leaves an empty or barely begun report. In a folder that must make the run
// incomplete, and not be passed over like a file that is no report.
void refuse_if_barely_begun(const FileHead& file_head, bool is_short, const std::string& name) {
  static const Pattern named_as_report(R"((?i)\.(xml|trx|tap)(\.gz)?$)");
  if (trim(file_head.head).empty() && is_short) {
    const std::string message = fmt::format("{}: empty, so it holds no test results", name);
    named_as_report.found_in(name) ? throw EmptyFile(message) : throw NotAReport(message);
  }
  if (file_head.syntax == Syntax::xml && file_head.root.empty() && is_short && named_as_report.found_in(name)) {
    throw InputError(fmt::format("{}: cut off: the XML ends before its first element", name));
  }
}

const Format& choose_format(const FileHead& file_head, const ReadOptions& options) {
  const auto found = std::ranges::find_if(all_formats, [&](const Format* each) { return each->recognises(file_head); });
  if (options.format.empty()) {
    if (found == all_formats.end()) {
      throw NotAReport(
          fmt::format("{}: not a test report in any known format: it is {}", options.name, describe(file_head)));
    }
    return **found;
  }
  const Format& wanted = **std::ranges::find(all_formats, options.format, &Format::name);
  if (wanted.recognises(file_head) || (found == all_formats.end() && wanted.syntax == file_head.syntax)) {
    return wanted;
  }
  const bool is_other = found != all_formats.end() && file_head.syntax != Syntax::html;
  throw NotAReport(fmt::format("{}: not in the format {}: it is {}", options.name, wanted.name,
                               is_other ? std::string((*found)->name) : describe(file_head)));
}

}  // namespace

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  names.reserve(all_formats.size());
  for (const Format* format : all_formats) {
    names.emplace_back(format->name);
  }
  std::ranges::sort(names);
  return names;
}

void check_format_name(const std::string& format) {
  const std::vector<std::string> names = format_names();
  if (!format.empty() && !std::ranges::binary_search(names, format)) {
    throw InputError(fmt::format("unknown format '{}'; the formats are {}", printable(format), join(names, ", ")));
  }
}

Document read_document(ByteStream bytes, size_t size, const ReadOptions& options, Tally& tally) {
  TextStream text(std::move(bytes));
  const FileHead file_head = file_head_of(text.head());
  refuse_if_barely_begun(file_head, text.is_short(), options.name);
  const Format& format = choose_format(file_head, options);
  if (size > options.limits.report_size) {
    refuse_over(Limit::report_size, options.limits, options.name);
  }
  // A file that was read only because its format was named must hold results. Reading overwrites the head, so the
  // description for that error is made first.
  const bool is_recognised = format.recognises(file_head) || trim(file_head.head) == "{}";
  const std::string description = is_recognised ? "" : describe(file_head);

  ReportBuilder builder(options, text.decoder(), tally);
  format.read(text, builder);
  Document document = std::move(builder).finish();
  if (!is_recognised && document.report.targets.empty() &&
      (!document.invocation || document.invocation->targets.empty())) {
    throw NotAReport(fmt::format("{}: not in the format {}: it is {}", options.name, format.name, description));
  }
  if (document.report.format.empty()) {
    document.report.format = format.name;
  }
  return document;
}

}  // namespace regressbot::formats
