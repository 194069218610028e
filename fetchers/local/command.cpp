// The `command` source: a program whose output, or a file that it writes, is the report.

#include <fmt/core.h>
#include <sys/mman.h>

#include "core/system/descriptor.h"
#include "core/system/subprocess.h"
#include "fetchers/input.h"
#include "fetchers/local/file_state.h"
#include "fetchers/polling.h"
#include "fetchers/source_types.h"

namespace regressbot::fetchers {
namespace {

Subprocess read_command(const config::Table& table, const Limits& limits) {
  if (!table.has("command")) {
    table.fail_missing("command");
  }
  Subprocess command{.arguments = table.texts("command"),
                     .folder = table.path("directory").value_or(table.folder()),
                     .timeout = table.duration("timeout").value_or(std::chrono::minutes(5)),
                     .max_output = limits.report_size,
                     .keeps_output = !table.has("report")};
  if (table.is_text("command") || command.arguments.empty()) {
    table.fail("command", R"(must be a list of a program and its arguments, such as ["cat", "report.xml"]; )"
                          R"(for a shell, write ["sh", "-c", "..."])");
  }
  const config::Table environment = table.table("env");
  for (const std::string& name : environment.keys()) {
    command.environment[name] = names_a_credential(name) ? environment.secret(name)->reveal() : *environment.text(name);
  }
  return command;
}

// Build events name test.xml files, and only `read_path` follows those.
Report read_output(const std::string& output, const formats::ReadOptions& options) {
  Report report = formats::read_report(output, options);
  if (report.format != "bep") {
    return report;
  }
  const Descriptor file(memfd_create("events", MFD_CLOEXEC));
  if (write(file.get(), output.data(), output.size()) != std::ssize(output)) {
    throw UnavailableError(fmt::format("{}: no memory to hold it", options.name));
  }
  return read_path(fmt::format("/dev/fd/{}", file.get()), options);
}

class CommandFetcher final : public Fetcher {
 public:
  CommandFetcher(const config::Source& source, const FetchEnv& env)
      : command_(read_command(source.table, env.limits)),
        report_path_(source.table.path("report")),
        always_new_(source.table.flag("always_new").value_or(false)),
        options_(read_options_of(source, env.limits)),
        wait_for_room_(env.wait_for_room) {
    options_.name = report_path_ ? report_path_->string() : "the output of " + command_.arguments.front();
    if (options_.target.empty()) {
      options_.target = source.name;
    }
  }

  void poll(const std::string& cursor, RunSink& sink, const std::stop_token& stop) override {
    Execution execution = execute(stop, !cursor.empty());
    if (always_new_ || execution.fingerprint != cursor) {
      const char* breakage = has_results(execution.report) ? "" : report_lists_no_tests;
      sink.take({.report = std::move(execution.report), .breakage = breakage}, execution.fingerprint);
    }
  }

  std::vector<Run> latest_runs(size_t /*count*/) override { return {{.report = execute({}, false).report}}; }

 private:
  struct Execution {
    Report report;
    std::string fingerprint;
  };

  // Test runners exit with 1 when a test fails, so the status matters only where there is no report.
  Execution execute(const std::stop_token& stop, bool may_be_empty) const {
    const std::string old_report = report_path_ ? state_of(*report_path_).signature : "";
    SubprocessResult result = run_subprocess(command_, stop);
    wait_for_room_(report_path_ ? state_of(*report_path_).bytes : result.output.size(), stop);
    const std::string output = result.output.read_all();
    try {
      if (report_path_ && result.status != 0 && state_of(*report_path_).signature == old_report) {
        throw InputError(fmt::format("{}: was not written", options_.name));
      }
      Report report = report_path_ ? read_path(*report_path_, options_) : read_output(output, options_);
      if (!may_be_empty || !report.complete) {
        require_results(report, options_.name);
      }
      std::string mark =
          execution_fingerprint(report, report_path_ ? fingerprint_of_contents(*report_path_) : fingerprint(output));
      return {std::move(report), std::move(mark)};
    } catch (const InputError& error) {
      if (result.status == 0) {
        throw;
      }
      throw UnavailableError(fmt::format("{} exited with {}: {}", command_.arguments.front(), result.status,
                                         result.last_error_line.empty() ? error.what() : result.last_error_line));
    }
  }

  Subprocess command_;
  std::optional<std::filesystem::path> report_path_;
  bool always_new_;
  formats::ReadOptions options_;
  WaitForRoom wait_for_room_;
};

}  // namespace

SourceType command_source() {
  return {"command",
          {"command", "directory", "env", "timeout", "report", "always_new", "format", "target"},
          make_a<CommandFetcher>};
}

}  // namespace regressbot::fetchers
