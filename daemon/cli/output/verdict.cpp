#include "daemon/cli/output/verdict.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/model/alert_json.h"
#include "core/model/gate_verdict.h"
#include "core/text.h"
#include "daemon/cli/output/alerts.h"
#include "daemon/cli/output/terminal.h"
#include "notifiers/text/alert_text.h"

namespace regressbot::cli {
namespace {

constexpr std::string_view set_aside_title = "Set aside: known to be flaky, or failing without this change";

// Two of these fit in a comment on GitHub, which takes 65,536 characters.
std::string markdown_of_first(std::span<const Alert> alerts) {
  constexpr size_t most_bytes = 30'000;
  std::string text;
  for (; !alerts.empty(); alerts = alerts.subspan(1)) {
    const std::string next = notifiers::alerts_as_markdown(alerts.first(1));
    if (!text.empty() && text.size() + next.size() > most_bytes) {
      return fmt::format("{}\nAnd {}.\n", text, count_of(alerts.size(), "more alert"));
    }
    text.append(text.empty() ? "" : "\n").append(next);
  }
  return text;
}

void print_as_markdown(std::span<const Alert> alerts, std::span<const Alert> set_aside) {
  print(fmt::format("### regressbot found {}\n", alerts.empty() ? "nothing worse" : tally_alerts(alerts)));
  if (!alerts.empty()) {
    print(markdown_of_first(alerts));
  }
  if (!set_aside.empty()) {
    print(
        fmt::format("<details><summary>{}</summary>\n\n{}\n</details>", set_aside_title, markdown_of_first(set_aside)));
  }
}

void print_for_a_person(std::span<const Alert> alerts, std::span<const Alert> set_aside) {
  const AlertLayout layout{.most_findings = 20, .with_ids = false};
  print_alerts(alerts, layout);
  if (!set_aside.empty()) {
    print(paint(Tone::faint, set_aside_title) + "\n");
    print_alerts(set_aside, layout);
  }
  print(alerts.empty() ? paint(Tone::good, "Nothing got worse.") : tally_alerts(alerts));
}

}  // namespace

std::vector<Option> verdict_options() {
  return {{.name = "--fail-on",
           .value = "KINDS",
           .help = "Exit with 1 on an alert of these kinds, with commas between: " + list_failing_kinds() +
                   ". An outage counts as a failure",
           .fallback = "failure"},
          {.name = "--markdown", .help = "Print Markdown, for a pull request or a job summary", .excludes = {"--json"}},
          json_option()};
}

Verdict::Verdict(const Arguments& arguments)
    : as_json_(arguments.has("--json")),
      as_markdown_(arguments.has("--markdown")),
      failing_kinds_(parse_failing_kinds(arguments.text("--fail-on"), "--fail-on")) {}

void Verdict::print(std::span<const Alert> alerts, std::span<const Alert> set_aside) const {
  if (as_json_) {
    cli::print(alerts_to_json(alerts));
  } else if (as_markdown_) {
    print_as_markdown(alerts, set_aside);
  } else {
    print_for_a_person(alerts, set_aside);
  }
}

Exit Verdict::exit_for(std::span<const Alert> alerts) const {
  const auto fails = [&](const Alert& alert) { return fails_on(alert); };
  return std::ranges::any_of(alerts, fails) ? Exit::regression : Exit::done;
}

}  // namespace regressbot::cli
