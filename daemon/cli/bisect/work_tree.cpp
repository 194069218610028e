#include "daemon/cli/bisect/work_tree.h"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <utility>

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/log.h"
#include "core/model/report.h"
#include "core/pattern.h"
#include "core/system/subprocess.h"
#include "core/text.h"
#include "daemon/cli/ci/test_command.h"
#include "daemon/cli/inputs.h"
#include "fetchers/formats/names.h"

namespace regressbot::cli {
namespace {

constexpr int status_to_skip = 125;  // as for git bisect
constexpr Duration longest_test_command = std::chrono::days(7);

// The shell sends the output to a file, and turns a crash into an exit status.
constexpr const char* logged_command = R"(log=$1; shift; "$@" >"$log" 2>&1; exit $?)";

// People leave out a test's class or module, name only that, or give a glob.
std::vector<const Case*> cases_named(const Report& report, const TestRecipe& recipe) {
  const bool has_target = std::ranges::count(report.targets, recipe.target, &Target::name) > 0;
  std::vector<const Case*> exact;
  std::vector<const Case*> loose;
  std::vector<const Case*> within;
  static const Pattern separator(R"(\.py(?:::|$)|::|/|$)");
  const std::string dotted = "." + separator.replace_all(recipe.test, ".");
  for (const Target& target : report.targets) {
    for (const Case& each : target.cases) {
      const std::string name = "." + separator.replace_all(each.name, ".");
      if (has_target && target.name != recipe.target) {
        break;
      }
      if (recipe.test.empty() || each.name == recipe.test) {
        exact.push_back(&each);
      } else if (name.ends_with(dotted) || glob_matches(recipe.test, each.name)) {
        loose.push_back(&each);
      } else if (contains(name, dotted)) {
        within.push_back(&each);
      }
    }
  }
  return !exact.empty() ? exact : !loose.empty() ? loose : within;
}

Measurement measure_cases(std::vector<const Case*> cases, bool is_about_time) {
  std::erase_if(cases, [](const Case* each) { return !is_verdict(each->status); });
  const bool has_failed = std::ranges::any_of(cases, [](const Case* each) { return each->status != Status::passed; });
  if (cases.empty()) {
    return {.why_not = "the test did not run"};
  }
  if (!is_about_time) {
    return {has_failed ? 1.0 : 0.0};
  }
  double seconds = 0;
  for (const Case* each : cases) {
    if (!each->seconds || has_failed) {
      return {.why_not = has_failed ? "the test failed" : "the report gives it no time"};
    }
    seconds += *each->seconds;
  }
  return {seconds};
}

}  // namespace

WorkTree::WorkTree(const std::filesystem::path& clone, const std::string& commit, std::stop_token stop)
    : clone_(clone, {}),
      stop_(std::move(stop)),
      root_(std::filesystem::temp_directory_path() / ("regressbot-bisect-" + to_hex(random_bytes(6)))),
      tree_(root_ / "tree"),
      folder_(tree_ / trim(clone_.git({"rev-parse", "--show-prefix"}))) {
  clone_.git({"worktree", "add", "--quiet", "--detach", "--no-checkout", tree_.string(), commit});
}

WorkTree::~WorkTree() {
  try {
    clone_.git({"worktree", "remove", "--force", "--force", tree_.string()});
  } catch (const Error& error) {
    logging::warning("{}; `git worktree prune` tidies up", error.what());
  }
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

void WorkTree::check_out(const std::string& commit) {
  const forge::GitClone tree(tree_, stop_);
  if (std::exchange(commit_, commit) != commit) {
    tree.git({"checkout", "--quiet", "--force", "--detach", commit});
    if (std::filesystem::exists(tree_ / ".gitmodules")) {
      tree.git({"submodule", "--quiet", "update", "--init", "--recursive"});
    }
  }
}

Measurement WorkTree::measure(const std::string& commit, const TestRecipe& recipe) {
  check_out(commit);
  if (!std::filesystem::is_directory(folder_)) {
    return {.why_not = "it lacks the folder that the command runs in"};
  }
  const std::vector<std::string> reports{(folder_ / recipe.report).string()};
  const FileStamps before = recipe.report.empty() ? FileStamps() : stamp_files(expand_globs(reports));
  // Python would take its compiled copy of a file for current if a checkout within the second kept the file's size.
  Subprocess command{.arguments = {"sh", "-c", logged_command, "sh", (root_ / "output").string()},
                     .folder = folder_,
                     .environment = {{"PYTHONDONTWRITEBYTECODE", "1"}, {"REGRESSBOT_TOKEN", ""}},
                     .timeout = longest_test_command,
                     .max_output = 1 << 20};
  command.arguments.insert(command.arguments.end(), recipe.command.begin(), recipe.command.end());
  const auto start = std::chrono::steady_clock::now();
  const int status = run_subprocess(command, stop_).status;
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  if (status == status_to_skip) {
    return {.why_not = "the command asked to skip it", .was_asked_to_skip = true};
  }
  if (status == 126 || status == 127) {
    return {.why_not = fmt::format("the command could not be started (exit status {})", status)};
  }
  if (found_no_test(recipe.command, status)) {
    return {.why_not = fmt::format("the command found no test to run (exit status {})", status)};
  }
  if (!recipe.report.empty()) {
    return find_stale_input(reports, before).empty() ? read_report(recipe, status)
                                                     : Measurement{.why_not = "the command wrote no " + recipe.report};
  }
  if (recipe.is_about_time) {
    return status == 0 ? Measurement{took.count()} : Measurement{.why_not = "the command failed"};
  }
  return {status == 0 ? 0.0 : 1.0};
}

Measurement WorkTree::read_report(const TestRecipe& recipe, int status) const {
  Report report;
  try {
    for (const std::string& path : expand_globs({(folder_ / recipe.report).string()})) {
      append_report(report, read_input(path, {}));
    }
  } catch (const InputError& error) {
    return {.why_not = error.what()};
  }
  if (recipe.test.empty() && !recipe.is_about_time) {
    const bool has_target = std::ranges::count(report.targets, recipe.target, &Target::name) > 0;
    const bool has_failed = std::ranges::any_of(report.targets, [&](const Target& target) {
      return (!has_target || target.name == recipe.target) && status_of(target) == Status::failed;
    });
    return {has_failed || (!has_target && status != 0) ? 1.0 : 0.0};
  }
  const std::vector<const Case*> cases = cases_named(report, recipe);
  return cases.empty() ? Measurement{.why_not = fmt::format("{} has no test '{}'", recipe.report, recipe.test)}
                       : measure_cases(cases, recipe.is_about_time);
}

std::string WorkTree::end_of_output() const {
  constexpr std::streamoff room = 1000;
  std::ifstream log(root_ / "output", std::ios::ate);
  log.seekg(std::max<std::streamoff>(std::streamoff(log.tellg()) - 2 * room, 0));
  return std::string(formats::end_of_log(std::string(std::istreambuf_iterator<char>(log), {}), room));
}

}  // namespace regressbot::cli
