#include "tests/daemon/judge/gate_fixture.h"

#include <fmt/core.h>

#include "core/text.h"
#include "daemon/judge/gate/quarantine.h"

namespace regressbot::testing {

Run app_run(const Troubles& troubles, int size) {
  Target app{.name = "app"};
  for (int test = 0; test < size; ++test) {
    Case& record =
        app.cases.emplace_back(Case{.name = fmt::format("t{}", test), .seconds = 1, .status = Status::passed});
    if (const auto trouble = troubles.find(test); trouble != troubles.end()) {
      const std::string& text = trouble->second;
      record.status = text == "skip" ? Status::skipped : text.starts_with("retry: ") ? Status::flaky : Status::failed;
      record.message = replace_all(text, "retry: ", "");
    }
  }
  return {.report = {.targets = {app}}};
}

std::string GateFixture::commit_of(int number) { return fmt::format("{:07x}{:033x}", number, 0); }

void GateFixture::main_runs(const std::string& letters, int test, const std::string& error) {
  for (const char letter : letters) {
    Run run = app_run(letter == 'F' ? Troubles{{test, error}} : Troubles());
    run.id = std::to_string(++runs);
    run.commit = commit_of(runs);
    run.branch = "main";
    take(std::move(run));
  }
}

GateVerdict GateFixture::on_main(Run run, const GateOptions& options) {
  clock.advance(std::chrono::hours(1));
  run.id = run.id.empty() ? std::to_string(++runs) : run.id;
  run.commit = run.commit.empty() ? commit_of(runs) : run.commit;
  run.branch = run.branch.empty() ? "main" : run.branch;
  return daemon::Gate(config, database, clock).judge(source(), std::move(run), options);
}

GateVerdict GateFixture::on_pull(int pull, Run run, int commit, const GateOptions& options) {
  run.proposal.pull = pull;
  run.branch = run.branch.empty() ? fmt::format("topic{}", pull) : run.branch;
  run.commit = commit == 0 ? "" : commit_of(commit);
  return on_main(std::move(run), options);
}

std::vector<std::string> GateFixture::quarantined() {
  const rules::Quarantine quarantine = daemon::quarantine_as_configured(config, database, "ci", clock.now());
  std::vector<std::string> names;
  for (const daemon::QuarantinedTest& test : daemon::list_quarantine(config, source(), database, quarantine)) {
    names.push_back(name_of(test.subject) + (test.entry->is_automatic() ? "" : " by " + test.entry->by));
  }
  return names;
}

void GateFixture::quarantine(const std::string& glob, const std::string& length) {
  daemon::add_to_quarantine(database, source(), {glob, "alice", "the lab moves", length}, "", clock.now());
}

size_t GateFixture::release(const std::string& glob) {
  return daemon::remove_from_quarantine(config, database, source(), {.glob = glob, .by = "bob"}, clock.now());
}

std::string outline(const GateVerdict& verdict) {
  const auto name = [](const GateItem& item) { return item.subject.target ? name_of(item.subject) : "run"; };
  std::vector<std::string> parts;
  parts.reserve(verdict.blocking.items.size());
  for (const GateItem& item : verdict.blocking.items) {
    parts.push_back("blocks " + name(item));
  }
  for (const GateItem& item : verdict.excused.items) {
    parts.push_back(fmt::format("{} {}", to_string(item.because.value()), name(item)));
  }
  for (const GateItem& item : verdict.noted.items) {
    parts.push_back(fmt::format("noted {} {}", to_string(item.kind), name(item)));
  }
  return parts.empty() ? "green" : join(parts, ", ");
}

}  // namespace regressbot::testing
