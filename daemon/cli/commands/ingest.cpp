#include <algorithm>

#include <fmt/core.h>

#include "core/log.h"
#include "core/text.h"
#include "daemon/cli/commands/commands.h"
#include "daemon/cli/inputs.h"
#include "daemon/cli/output/alerts.h"
#include "daemon/cli/output/terminal.h"
#include "daemon/cli/output/verdict.h"
#include "daemon/cli/settings.h"
#include "daemon/judge/judge.h"
#include "daemon/judge/pushed_run.h"
#include "fetchers/formats/history/history_csv.h"
#include "fetchers/local/folder_runs.h"
#include "store/alerts.h"

namespace regressbot::cli {
namespace {

using Outcome = daemon::Intake::Outcome;

void note_empty_report(const config::Config& config, const config::Source& source, Run run, const Error& cause) {
  if (std::filesystem::exists(config.database)) {
    store::Database database(config.database);
    const SystemClock clock;
    if (daemon::Judge(config, database, clock).push_empty(source, std::move(run), cause.what())) {
      logging::warning("{} has had tests, so this is stored as a run that broke", source.name);
    }
  }
}

daemon::PreparedRun read_one_run(const Arguments& arguments, const config::Config& config, const config::Source& source,
                                 Catalog& names) {
  Run run = daemon::describe_pushed_run([&](const std::string& field) { return arguments.text("--" + field); },
                                        arguments.has("--amend"), "--");
  daemon::RunPreparer preparer(names, source, run.variant);
  formats::ReadOptions options = read_options(arguments, config);
  if (arguments.texts("INPUT").size() == 1) {
    options.take_target = std::bind_front(&daemon::RunPreparer::add, &preparer);
  }
  try {
    daemon::attach_report(run, read_results(arguments.texts("INPUT"), options));
  } catch (const NoResults& error) {
    note_empty_report(config, source, std::move(run), error);
    throw;
  } catch (const EmptyFile& error) {
    note_empty_report(config, source, std::move(run), error);
    throw;
  }
  return std::move(preparer).finish(std::move(run), config.limits);
}

std::string describe_intake(const daemon::Intake& intake, const config::Source& source, const std::string& variant) {
  const RunInfo& run = intake.run;
  const std::string name = fmt::format("Run {} of {}{}{}", run.id, source.name, variant.empty() ? "" : " on ", variant);
  switch (intake.outcome) {
    case Outcome::repeated:
      return name + " has this already; nothing changed.";
    case Outcome::late:
      return name + " is older than the newest run, so it joined the history" +
             (intake.changes.empty() ? " and raised nothing."
                                     : fmt::format(". With it, {} changed.", count_of(intake.changes.size(), "alert")));
    case Outcome::waiting:
      return fmt::format("{} has {}. It is judged when {}none has come for {}.", name, count_of(intake.parts, "part"),
                         source.parts > 0 ? fmt::format("all {} are in, or ", source.parts) : "",
                         format_duration(source.settle));
    case Outcome::judged:
      break;
  }
  return fmt::format("{}: {}, {}, {}. {}", name, count_of(run.tests, "test"), count_of(run.failed, "failed", "failed"),
                     count_of(run.skipped, "skipped", "skipped"),
                     intake.changes.empty()
                         ? "Nothing new."
                         : count_of(intake.changes.size(), "alert") + " changed, for `regressbot run` to deliver.");
}

Exit report_intake(const daemon::Intake& intake, const std::string& outcome, store::Database& database,
                   const Verdict& verdict) {
  constexpr size_t most_shown = 10;
  store::Alerts stored(database);
  const AlertLayout layout{.count_findings = [&](const Alert& alert) { return stored.count_findings(alert.id); },
                           .find_earliest = [&](const Alert& alert) { return stored.find_earliest(alert); }};
  std::vector<Alert> changed;
  bool is_regression = false;
  for (const AlertChange& change : intake.changes) {
    changed.push_back(stored.find(change.alert, verdict.is_for_a_person() ? layout.most_findings : SIZE_MAX).value());
    const bool got_worse = change.change == Change::opened || change.change == Change::grew;
    is_regression = is_regression || (got_worse && verdict.fails_on(changed.back()));
  }
  if (verdict.is_for_a_person()) {
    print_alerts(std::span(changed).first(std::min(changed.size(), most_shown)), layout);
    print(paint(Tone::plain, outcome));
  } else {
    verdict.print(changed);
    logging::info("{}", outcome);
  }
  return is_regression ? Exit::regression : Exit::done;
}

Exit ingest_one_run(const Arguments& arguments, const config::Config& config, const config::Source& source) {
  const Verdict verdict(arguments);
  Catalog names;
  daemon::PreparedRun run = read_one_run(arguments, config, source, names);
  store::Database database(config.database);
  const SystemClock clock;
  const auto outcome = daemon::Judge(config, database, clock).push(source, std::move(run), std::move(names));
  if (const auto* found = std::get_if<rules::BranchVerdict>(&outcome)) {
    logging::info("{} is not the branch of {}, so this run is judged against it and not stored.",
                  arguments.text("--branch"), source.name);
    verdict.print(found->alerts, found->set_aside);
    return verdict.exit_for(found->alerts);
  }
  const auto& intake = std::get<daemon::Intake>(outcome);
  const Exit status =
      report_intake(intake, describe_intake(intake, source, arguments.text("--variant")), database, verdict);
  return arguments.has("--fail-on") ? status : Exit::done;
}

Exit ingest_backlog(const Arguments& arguments, const config::Config& config, const config::Source& source,
                    const std::function<std::optional<Run>()>& read_next) {
  const Verdict verdict(arguments);
  store::Database database(config.database);
  const SystemClock clock;
  const daemon::BacklogIntake intake = daemon::Judge(config, database, clock).take_backlog(source, [&] {
    std::optional<Run> run = read_next();
    if (run) {
      log_warnings(run->report);
      run->variant = arguments.text("--variant");
    }
    return run;
  });
  const std::vector<Alert> open = store::Alerts(database).list({.source = source.name});
  if (verdict.is_for_a_person()) {
    const std::string repeated = intake.repeated == 1 ? "; 1 was" : fmt::format("; {} were", intake.repeated);
    print(paint(Tone::plain, fmt::format("{} took in {}{}. Open now: {}.", source.name, count_of(intake.taken, "run"),
                                         intake.repeated == 0 ? "" : repeated + " there already", tally_alerts(open))));
  } else {
    verdict.print(open);
  }
  return arguments.has("--fail-on") ? verdict.exit_for(open) : Exit::done;
}

void check_backlog_usage(const Arguments& arguments) {
  if (arguments.texts("INPUT").size() > 1) {
    throw InputError("ingest a history CSV on its own, and likewise a folder with --layout");
  }
  for (const char* option : {"--run", "--time", "--commit", "--branch", "--url", "--part", "--amend"}) {
    if (arguments.has(option)) {
      throw InputError(fmt::format("{} is for one run, and {} holds many", option, arguments.text("INPUT")));
    }
  }
}

Exit run_ingest(const Arguments& arguments) {
  const config::Config config = load_required_config(arguments);
  const config::Source& source = config.source(arguments.text("--source"));
  const std::string format = arguments.text("--format");
  if (arguments.has("--layout")) {
    check_backlog_usage(arguments);
    const auto runs = fetchers::list_folder_runs(arguments.text("INPUT"), arguments.text("--layout"));
    const formats::ReadOptions options = read_options(arguments, config);
    return ingest_backlog(arguments, config, source, [&, next = runs.begin()]() mutable {
      return next == runs.end() ? std::nullopt : std::optional(fetchers::read_folder_run(*next++, options));
    });
  }
  if (format == "csv" || (format.empty() && std::ranges::any_of(arguments.texts("INPUT"), formats::is_history_csv))) {
    check_backlog_usage(arguments);
    formats::HistoryCsv history(arguments.text("INPUT"), config.limits);
    return ingest_backlog(arguments, config, source, [&] { return history.next(); });
  }
  return ingest_one_run(arguments, config, source);
}

std::vector<Option> ingest_options() {
  Option format = format_option();
  format.choices.emplace_back("csv");
  std::vector<Option> options{
      {.name = "INPUT",
       .help = "Files, folders, archives or URLs, or - for standard input",
       .required = true,
       .many = true},
      {.name = "--source", .value = "NAME", .help = "A source of the config", .required = true},
      {.name = "--run", .value = "ID", .help = "The run's id; by default the next number"},
      {.name = "--time", .value = "RFC3339", .help = "When it ran; by default now, or before any higher build numbers"},
      {.name = "--commit", .value = "SHA", .help = "The commit that was tested"},
      {.name = "--branch", .value = "NAME", .help = "The branch that was tested"},
      {.name = "--url", .value = "URL", .help = "The run's page, for alerts to link to"},
      {.name = "--part", .value = "NAME", .help = "This is one shard or job of the run"},
      {.name = "--variant", .value = "NAME", .help = "The platform or configuration; each has its own history"},
      {.name = "--amend", .help = "This is a re-run of the run's failed jobs; a test that now passes is flaky"},
      {.name = "--layout",
       .value = "PATTERN",
       .help = "INPUT is a folder of runs, such as {date}/{target}.txt; also {run} and {variant}"},
      format,
      target_option()};
  std::ranges::move(verdict_options(), std::back_inserter(options));
  return options;
}

}  // namespace

Command ingest_command() {
  return {
      .name = "ingest",
      .summary = "Store and judge a run",
      .description =
          "Takes the inputs as one run, judges it, and queues its messages for `run` to deliver. It is safe beside "
          "a running daemon, and the same run again changes nothing. It exits with 1 only if --fail-on is given.\n"
          "A run of a branch other than the source's own is judged against the source's baseline, with known "
          "flakes and failures set aside. Nothing is stored or sent, and --fail-on applies with its default.\n"
          "A history CSV, or a folder with --layout, holds many runs. They are told in one summary.",
      .options = ingest_options(),
      .examples = {{"From a CI job", "ingest junit.xml --source nightly --run $BUILD_ID --commit $COMMIT"},
                   {"One of several shards", "ingest shard-2/ --source nightly --run 1841 --part 2"},
                   {"A verdict for a pull request", "ingest junit.xml --source nightly --branch fix-dns --markdown"},
                   {"Pages that were saved by hand", "ingest saved/ --source nightly --layout '{date}/{target}.txt'"}},
      .run = run_ingest};
}

}  // namespace regressbot::cli
