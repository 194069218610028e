#include "daemon/cli/output/gate.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.h"
#include "core/utf8.h"
#include "daemon/cli/output/terminal.h"
#include "notifiers/text/describe.h"

namespace regressbot::cli {
namespace {

constexpr size_t most_items_printed = 30;
constexpr size_t printed_name_bytes = 300;

// CI systems take some lines of a job's output for commands, so none starts with text from a report.
void print_item(const GateItem& item, Tone tone, std::string_view label, bool with_error) {
  const Subject& subject = item.subject;
  const std::string name = subject.target            ? name_of(subject)
                           : subject.variant.empty() ? "The run"
                                                     : "The run on " + subject.variant;
  std::vector<std::string> places{subject.test ? *subject.target : "",
                                  item.line ? fmt::format("{}:{}", item.file, *item.line) : item.file};
  std::erase(places, "");
  print(fmt::format("{}  {}{}{}", paint(tone, label), paint(Tone::strong, shorten(name, printed_name_bytes)),
                    places.empty() ? "" : "  ", paint(Tone::faint, shorten(join(places, " · "), printed_name_bytes))));
  print_paragraph(Tone::plain, item.reason, 4);
  if (with_error && !trim(item.error).empty()) {
    const std::string excerpt = notifiers::excerpt_of(item.error, {.excerpt_lines = 4});
    for (const std::string_view line : split(excerpt, '\n')) {
      print("    " + paint(Tone::faint, fmt::format("│ {}", line)));
    }
  }
}

void print_gate_list(const GateList& list, Tone tone, std::string_view label, bool with_errors) {
  const size_t printed = std::min(list.items.size(), most_items_printed);
  for (const GateItem& item : std::span(list.items).first(printed)) {
    print_item(item, tone, label, with_errors);
  }
  if (list.count() > printed) {
    print(
        paint(Tone::faint, fmt::format("and {}; --json lists them", count_of(list.count() - printed, "more", "more"))));
  }
  if (printed > 0) {
    print();
  }
}

std::string describe_outcome(const std::string& source, const GateVerdict& verdict) {
  if (verdict.outcome == "unstored") {
    return "It was not stored.";
  }
  if (verdict.outcome == "branch") {
    return fmt::format("It was judged against {}, and is kept apart from its history.", source);
  }
  return fmt::format("It is {}run {} of {}.", verdict.outcome == "waiting" ? "a part of " : "", verdict.run, source);
}

}  // namespace

void print_gate_verdict(const std::string& source, const GateVerdict& verdict) {
  // What matters most comes last, where a job's log opens.
  print_gate_list(verdict.noted, Tone::warning, "● note   ", false);
  print_gate_list(verdict.excused, Tone::good, "✓ excused", false);
  print_gate_list(verdict.blocking, Tone::bad, "✗ blocks ", true);
  for (const std::string& warning : verdict.warnings) {
    print_aside(logging::Level::warning, warning);
  }
  print(
      fmt::format("{} {}", paint(verdict.passed() ? Tone::good : Tone::bad, verdict.passed() ? "Passed:" : "Blocked:"),
                  paint(Tone::plain, fmt::format("{}, in {}. {}", tally_verdict(verdict),
                                                 count_of(verdict.tests, "test"), describe_outcome(source, verdict)))));
}

}  // namespace regressbot::cli
