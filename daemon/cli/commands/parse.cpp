#include <iostream>
#include <map>

#include "core/json.h"
#include "core/log.h"
#include "core/text.h"
#include "core/utf8.h"
#include "daemon/cli/commands/commands.h"
#include "daemon/cli/inputs.h"
#include "daemon/cli/output/terminal.h"
#include "daemon/cli/settings.h"

namespace regressbot::cli {
namespace {

using StatusCounts = std::map<Status, size_t>;

std::string case_as_json(const Case& each) {
  return fmt::format(
      R"({{"name":{},"status":"{}","seconds":{},"shard":{},"cached":{},"message":{},"file":{},"line":{}}})",
      dump_json(each.name), to_string(each.status), dump_json(json_or_null(each.seconds)),
      dump_json(json_or_null(each.shard)), each.cached, dump_json(json_or_null(each.message)),
      dump_json(json_or_null(each.file)), dump_json(json_or_null(each.line)));
}

// Writes one case at a time, as a JSON tree of a million cases would take gigabytes.
void print_report_as_json(const Report& report) {
  std::cout << fmt::format(R"({{"format":{},"complete":{},"warnings":{},"targets":[)", dump_json(report.format),
                           is_complete(report), dump_json(report.warnings));
  for (const Target& target : report.targets) {
    std::cout << (&target == report.targets.data() ? "\n " : ",\n ")
              << fmt::format(R"({{"name":{},"variant":{},"status":"{}","message":{},"cases":[)", dump_json(target.name),
                             dump_json(json_or_null(target.variant)), to_string(status_of(target)),
                             dump_json(json_or_null(target.message)));
    for (const Case& each : target.cases) {
      std::cout << (&each == target.cases.data() ? "\n  " : ",\n  ") << case_as_json(each);
    }
    std::cout << "]}";
  }
  print("]}");
}

std::string remarks_on(const Case& each) {
  std::vector<std::string> remarks;
  if (each.shard) {
    remarks.push_back(fmt::format("shard {}", *each.shard));
  }
  if (each.cached) {
    remarks.emplace_back("cached");
  }
  if (each.retry) {
    remarks.emplace_back("retry");
  }
  if (!each.message.empty()) {
    remarks.push_back(shorten(first_line(each.message), 120));
  }
  return join(remarks, " · ");
}

void print_target(const Target& target, StatusCounts& counts) {
  const Status status = status_of(target);
  print(fmt::format("{}  {}{}", paint(Tone::strong, name_of({.variant = target.variant, .target = target.name})),
                    paint(tone_of(status), to_string(status)),
                    target.complete ? "" : paint(Tone::warning, ", not every test is listed")));
  if (!target.message.empty()) {
    print("  " + paint(Tone::faint, shorten(first_line(target.message), 200)));
  }
  Columns cases;
  for (const Case& each : target.cases) {
    ++counts[each.status];
    cases.add({{std::string(to_string(each.status)), tone_of(each.status)},
               {.text = each.seconds ? format_seconds(*each.seconds) : "", .tone = Tone::faint, .to_the_right = true},
               {each.name},
               {remarks_on(each), Tone::faint}});
  }
  cases.print(2);
  print();
}

void print_report(const Report& report) {
  StatusCounts counts;
  for (const Target& target : report.targets) {
    print_target(target, counts);
  }
  std::string summary =
      fmt::format("{} in {}", count_of(count_cases(report), "test"), count_of(report.targets.size(), "target"));
  std::string_view separator = ": ";
  for (const auto& [status, count] : counts) {
    summary.append(std::exchange(separator, ", "))
        .append(paint(tone_of(status), count_of(count, to_string(status), to_string(status))));
  }
  print(summary +
        paint(Tone::faint, fmt::format(" (read as {}{})", report.format, is_complete(report) ? "" : "; incomplete")));
  log_warnings(report);
}

Exit run_parse(const Arguments& arguments) {
  const Report report = read_input(arguments.text("INPUT"), read_options(arguments, load_optional_config(arguments)));
  arguments.has("--json") ? print_report_as_json(report) : print_report(report);
  return Exit::done;
}

}  // namespace

Command parse_command() {
  return {.name = "parse",
          .summary = "Show what is read from a report",
          .description =
              "Lists the tests of a report as the report has them, without merging repeats. The format is "
              "recognised from the content. Needs no config and stores nothing.",
          .options = {{.name = "INPUT",
                       .help = "A file, folder, archive or URL, or - for standard input",
                       .required = true},
                      format_option(),
                      target_option(),
                      json_option()},
          .examples = {{"A JUnit file", "parse build/junit.xml"},
                       {"Everything that Bazel wrote, for a script", "parse bazel-testlogs --json"}},
          .run = run_parse};
}

}  // namespace regressbot::cli
