#include "daemon/judge/gate/quarantine.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/clock.h"
#include "core/json.h"
#include "core/text.h"
#include "core/utf8.h"
#include "daemon/cli/commands/commands.h"
#include "daemon/cli/output/terminal.h"
#include "daemon/cli/remote/served_commands.h"

namespace regressbot::cli {
namespace {

constexpr size_t most_quarantined_printed = 100;

void print_quarantine(const config::Source& source, std::span<const daemon::QuarantinedTest> tests) {
  print(paint(Tone::strong, fmt::format("{}: {} in quarantine", source.name, count_of(tests.size(), "test"))));
  Columns rows;
  for (const auto& [subject, id, entry] : tests.first(std::min(tests.size(), most_quarantined_printed))) {
    const std::string end = entry->is_automatic()
                                ? fmt::format("{} of {} clean runs", entry->clean_runs, entry->clean_runs_needed)
                            : entry->until ? "until " + format_time_for_people(*entry->until)
                                           : "for good";
    rows.add({{shorten(name_of(subject), 200)},
              {!subject.target ? "fits no test yet"
               : subject.test  ? shorten(*subject.target, 200)
                               : "",
               Tone::faint},
              {entry->by, Tone::accent},
              {end, Tone::faint},
              {entry->reason}});
  }
  rows.print(2);
  if (tests.size() > most_quarantined_printed) {
    print(paint(Tone::faint, fmt::format("  and {} more; --json lists them", tests.size() - most_quarantined_printed)));
  }
}

// Calls `visit` with each source that has any, and its quarantined tests.
template <typename Visit>
void for_each_quarantine(const Arguments& arguments, const CommandContext& context, store::Database& database,
                         Visit visit) {
  const store::Transaction snapshot(database);
  for (const config::Source* source : context.sources(arguments)) {
    const rules::Quarantine quarantine =
        daemon::quarantine_as_configured(context.config, database, source->name, SystemClock().now());
    if (const auto tests = daemon::list_quarantine(context.config, *source, database, quarantine); !tests.empty()) {
      visit(*source, tests);
    }
  }
}

Exit print_quarantines(const Arguments& arguments, const CommandContext& context) {
  store::Database database(context.config.database, store::Database::Access::read);
  Json rows = Json::array();
  bool is_empty = true;
  for_each_quarantine(arguments, context, database, [&](const config::Source& source, const auto& tests) {
    is_empty = false;
    if (arguments.has("--json")) {
      std::ranges::transform(tests, std::back_inserter(rows), daemon::quarantined_test_to_json);
    } else {
      print_quarantine(source, tests);
    }
  });
  if (arguments.has("--json")) {
    print(dump_json(rows, 1));
  } else if (is_empty) {
    print(paint(Tone::good, "No test is in quarantine."));
  }
  return Exit::done;
}

Exit add_by_glob(const Arguments& arguments, const CommandContext& context, const daemon::QuarantineRequest& request) {
  store::Database database(context.config.database);
  const QuarantineEntry entry =
      daemon::add_to_quarantine(database, context.source(arguments), request, "--", SystemClock().now());
  Json rows = Json::array();
  size_t covered = 0;
  for_each_quarantine(arguments, context, database, [&](const config::Source& /*source*/, const auto& tests) {
    for (const daemon::QuarantinedTest& test : tests) {
      if (entry.covers(test.subject) || test.entry->id == entry.id) {
        covered += test.subject.target ? 1 : 0;
        rows.push_back(daemon::quarantined_test_to_json(test));
      }
    }
  });
  if (covered == 0) {
    print_aside(
        logging::Level::warning,
        fmt::format(
            "'{}' fits no test or target of {} yet. A glob must fit the whole name, which `regressbot explain` shows",
            entry.glob, entry.source));
  }
  print(arguments.has("--json")
            ? dump_json(rows, 1)
            : paint(Tone::plain, fmt::format("Put '{}' in quarantine {}. It covers {} now.", entry.glob,
                                             entry.until ? "until " + format_time_for_people(*entry.until) : "for good",
                                             count_of(covered, "test"))));
  return Exit::done;
}

Exit remove_by_glob(const Arguments& arguments, const CommandContext& context,
                    const daemon::QuarantineRequest& request) {
  store::Database database(context.config.database);
  const size_t removed =
      daemon::remove_from_quarantine(context.config, database, context.source(arguments), request, SystemClock().now());
  print(arguments.has("--json")
            ? dump_json({{"removed", removed}})
            : fmt::format("Took {} out of quarantine. One that flakes again comes back.", count_of(removed, "test")));
  return Exit::done;
}

void check_quarantine_usage(const std::string& action, const Arguments& arguments) {
  struct Usage {
    std::vector<std::string> needed;
    std::vector<std::string> refused;
  };
  static const std::map<std::string, Usage> usages{{"list", {{}, {"GLOB", "--reason", "--for"}}},
                                                   {"add", {{"GLOB", "--source", "--reason"}, {}}},
                                                   {"remove", {{"GLOB", "--source"}, {"--for"}}}};
  for (const std::string& name : usages.at(action).needed) {
    if (!arguments.has(name)) {
      throw InputError(fmt::format("`quarantine {}` needs {}", action, name));
    }
  }
  for (const std::string& name : usages.at(action).refused) {
    if (arguments.has(name)) {
      throw InputError(fmt::format("`quarantine {}` takes no {}", action, name));
    }
  }
}

Exit serve_quarantine(const Arguments& arguments, const CommandContext& context) {
  const std::string action = arguments.text("ACTION");
  context.caller.require(action == "list" ? web::Right::read : web::Right::triage);
  check_quarantine_usage(action, arguments);
  if (action == "list") {
    return print_quarantines(arguments, context);
  }
  const daemon::QuarantineRequest request{.glob = arguments.text("GLOB"),
                                          .by = context.caller.name,
                                          .reason = arguments.text("--reason"),
                                          .length = arguments.text("--for")};
  return action == "add" ? add_by_glob(arguments, context, request) : remove_by_glob(arguments, context, request);
}

}  // namespace

Command quarantine_command() {
  return {
      .name = "quarantine",
      .summary = "List, add or remove the tests whose failures do not block",
      .description =
          "A flaky test enters quarantine by itself, and leaves when it has passed for long enough. The gate excuses "
          "only the errors that it has flaked with. For a test that a person adds, it excuses any failure until the "
          "time is up.\n"
          "Tests in quarantine keep running, and their alerts and issues stay open.",
      .options = with_server_options(
          {{.name = "ACTION", .help = "What to do", .required = true, .choices = {"list", "add", "remove"}},
           {.name = "GLOB", .help = "For add and remove: a glob over the names of tests and targets"},
           {.name = "--source", .value = "NAME", .help = "A source of the config; `list` shows all without it"},
           {.name = "--reason", .value = "TEXT", .help = "Why, for whoever wonders; `add` needs it"},
           {.name = "--for",
            .value = "DURATION",
            .help = "How long, such as 7d, or forever",
            .fallback = daemon::usual_quarantine_length},
           json_option()}),
      .examples = {{"Who is in, and why?", "quarantine list"},
                   {"While the lab moves",
                    "quarantine add '*_TPU*' --source app --for 7d --reason \"the lab is moving\""},
                   {"It is fixed, so let it block again", "quarantine remove Cart.syncs --source app"}},
      .serve = serve_quarantine};
}

}  // namespace regressbot::cli
