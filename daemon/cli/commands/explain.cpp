#include <algorithm>

#include <fmt/core.h>

#include "core/clock.h"
#include "core/errors.h"
#include "core/text.h"
#include "daemon/cli/commands/commands.h"
#include "daemon/cli/output/explanation.h"
#include "daemon/cli/output/terminal.h"
#include "daemon/cli/remote/served_commands.h"
#include "daemon/judge/gate/quarantine.h"
#include "daemon/judge/source_view.h"

namespace regressbot::cli {
namespace {

constexpr size_t most_explained = 5;
constexpr size_t most_listed = 20;

// Only the closest matches count, so that "test1" does not also give "test10".
enum class Closeness { none, part, glob, last_part, whole };

Closeness closeness_of(const std::string& wanted, const std::string& lower_wanted, std::string_view name) {
  if (name == wanted) {
    return Closeness::whole;
  }
  if (name.size() > wanted.size() && name.ends_with(wanted) &&
      contains(".:/", name.substr(name.size() - wanted.size() - 1, 1))) {
    return Closeness::last_part;
  }
  if (glob_matches(wanted, name)) {
    return Closeness::glob;
  }
  return contains(to_lower(name), lower_wanted) ? Closeness::part : Closeness::none;
}

struct TestMatch {
  const config::Source* source;
  TestId id;
};

std::vector<TestMatch> find_tests(const Arguments& arguments, const CommandContext& context,
                                  store::Database& database) {
  const std::string wanted = arguments.text("TEST");
  const std::string lower_wanted = to_lower(wanted);
  const std::vector<std::string> targets = arguments.texts("--target");
  const std::vector<std::string> variants = arguments.texts("--variant");
  std::vector<TestMatch> matches;
  Closeness closest = Closeness::part;
  for (const config::Source* source : context.sources(arguments)) {
    daemon::SourceView view(context.config, *source, database);
    const Catalog& catalog = view.catalog();
    for (const TestId id : catalog.ids()) {
      const Closeness closeness = closeness_of(wanted, lower_wanted, catalog.name_of(id));
      if (closeness >= closest && catalog.level_of(id) != Catalog::Level::variant &&
          config::fits_globs(targets, catalog.name_of(catalog.target_of(id))) &&
          config::fits_globs(variants, catalog.name_of(catalog.variant_of(id)))) {
        matches.resize(closeness > closest ? 0 : matches.size());
        closest = closeness;
        matches.push_back({source, id});
      }
    }
    // A name that has handed its history to another comes last.
    std::ranges::stable_partition(
        matches, [&](const TestMatch& match) { return match.source != source || view.summary(match.id).is_current; });
  }
  return matches;
}

void list_matches(std::span<const TestMatch> matches, const config::Config& config, store::Database& database) {
  print_heading(fmt::format("{} too", count_of(matches.size(), "more matches", "more match")));
  Columns rows;
  for (const TestMatch& match : matches.first(std::min(matches.size(), most_listed))) {
    const Subject subject = daemon::SourceView(config, *match.source, database).catalog().subject_of(match.id);
    rows.add(
        {{name_of(subject)}, {subject.test ? *subject.target : "", Tone::faint}, {match.source->name, Tone::faint}});
  }
  rows.print(2);
  print("Narrow it down with more of the name, --target, --variant or --source.");
}

Exit serve_explain(const Arguments& arguments, const CommandContext& context) {
  context.caller.require(web::Right::read);
  const config::Config& config = context.config;
  store::Database database(config.database, store::Database::Access::read);
  const store::Transaction snapshot(database);
  const std::vector<TestMatch> matches = find_tests(arguments, context, database);
  if (matches.empty()) {
    throw InputError(fmt::format("no test or target in the history has '{}' in its name", arguments.text("TEST")));
  }
  const size_t shown = std::min(matches.size(), arguments.has("--json") ? most_listed : most_explained);
  std::vector<Explained> explained;
  for (const TestMatch& match : std::span(matches).first(shown)) {
    const std::string& source = match.source->name;
    explained.push_back({source, daemon::SourceView(config, *match.source, database).explain(match.id, 50),
                         daemon::quarantine_as_configured(config, database, source, SystemClock().now())});
  }
  if (arguments.has("--json")) {
    print_explanations_as_json(explained);
    return Exit::done;
  }
  for (const Explained& each : explained) {
    if (&each != explained.data()) {
      print();
    }
    print_explanation(each);
  }
  if (shown < matches.size()) {
    list_matches(std::span(matches).subspan(shown), config, database);
  }
  return Exit::done;
}

}  // namespace

Command explain_command() {
  return {.name = "explain",
          .summary = "Show why each rule fired for a test, or did not",
          .description =
              "Shows a test's recent statuses and times, its baseline and noise, what each rule makes of it, any stay "
              "in quarantine, and the "
              "settings in force with the line of the config that each came from.",
          .options = with_server_options(
              {{.name = "TEST", .help = "A test or target: its name, a part of it, or a glob", .required = true},
               {.name = "--source", .value = "NAME", .help = "Only in this source"},
               {.name = "--target", .value = "GLOB", .help = "Only in these targets"},
               {.name = "--variant", .value = "GLOB", .help = "Only in these variants"},
               json_option()}),
          .examples = {{"Why was I told, or why not?", "explain Dns.Retries"}},
          .serve = serve_explain};
}

}  // namespace regressbot::cli
