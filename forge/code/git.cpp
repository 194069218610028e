#include "forge/code/git.h"

#include <fmt/core.h>

#include "core/pattern.h"
#include "core/secret.h"
#include "core/system/subprocess.h"
#include "core/text.h"
#include "core/utf8.h"

namespace regressbot::forge {
namespace {

constexpr Duration git_timeout = std::chrono::minutes(5);
constexpr size_t most_git_output = size_t{256} << 20;
constexpr size_t most_logged_commits = 250;

SubprocessResult run_git(const std::filesystem::path& folder, const std::vector<std::string>& arguments,
                         const std::stop_token& stop) {
  Subprocess command{
      .arguments = {"git", "-C", std::filesystem::absolute(folder).string(), "-c", "log.showSignature=false"},
      .folder = "/",
      .environment = {{"GIT_TERMINAL_PROMPT", "0"}, {"LC_ALL", "C"}},
      .timeout = git_timeout,
      .max_output = most_git_output};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  return run_subprocess(command, stop);
}

// The fields are those of `read_log`'s format, and then a file each.
LoggedCommit read_entry(std::string_view entry) {
  const std::vector<std::string_view> fields = split(entry, '\0');
  LoggedCommit logged{.commit = {.id = std::string(fields.at(0)),
                                 .author = to_valid_utf8(fields.at(2)),
                                 .subject = to_valid_utf8(first_line(fields.at(3)))},
                      .message = to_valid_utf8(fields.at(3))};
  for (const std::string_view parent : split(fields.at(1), ' ')) {
    if (!parent.empty()) {
      logged.parents.emplace_back(parent);
    }
  }
  for (const std::string_view file : std::span(fields).subspan(4)) {
    if (!trim(file).empty()) {
      logged.files.push_back(to_valid_utf8(trim(file)));
    }
  }
  return logged;
}

}  // namespace

std::string GitClone::git(const std::vector<std::string>& arguments) const {
  SubprocessResult result = run_git(folder_, arguments, stop_);
  if (result.status != 0) {
    throw UnavailableError(
        fmt::format("git {} in {}: {}", arguments.front(), folder_.string(), redact(result.last_error_line)));
  }
  return result.output.read_all();
}

std::optional<std::string> GitClone::try_git(const std::vector<std::string>& arguments) const {
  SubprocessResult result = run_git(folder_, arguments, stop_);
  return result.status == 0 ? std::optional(result.output.read_all()) : std::nullopt;
}

std::optional<std::string> GitClone::find_commit(const std::string& revision) const {
  const std::optional<std::string> id =
      try_git({"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"});
  return id ? std::optional(std::string(trim(*id))) : std::nullopt;
}

std::string GitClone::resolve(const std::string& revision) {
  static const Pattern full_hash("^(?:[0-9a-f]{40}|[0-9a-f]{64})$");
  std::optional<std::string> id = revision.empty() ? find_commit("@{upstream}") : std::nullopt;
  id = id ? id : find_commit(revision.empty() ? "HEAD" : revision);
  const std::string remote(id ? "" : first_line(git({"remote"})));
  if (!remote.empty() && !has_fetched_) {
    try {
      git({"fetch", "--quiet", "--all", "--no-write-fetch-head"});
      has_fetched_ = true;
    } catch (const UnavailableError&) {
      // One remote may be gone while another has the commit.
      if (!find_commit(revision)) {
        throw;
      }
    }
    id = find_commit(revision);
  }
  // No branch that the clone follows has it: it may be a pull request's, or the clone may be shallow.
  if (!id && !remote.empty() && full_hash.found_in(revision) &&
      try_git({"fetch", "--quiet", "--no-write-fetch-head", "--", remote, revision})) {
    id = find_commit(revision);
  }
  if (!id) {
    throw UnknownRevision(fmt::format("{} has no commit '{}'", folder_.string(), printable(shorten(revision, 80))));
  }
  return *id;
}

std::vector<LoggedCommit> GitClone::read_log(const std::string& good, const std::string& bad,
                                             const std::vector<std::string>& options) {
  // A shallow clone has both ends, once they are fetched, but perhaps not what lies between.
  if (trim(git({"rev-parse", "--is-shallow-repository"})) == "true" &&
      !try_git({"merge-base", "--is-ancestor", good, bad})) {
    git({"fetch", "--quiet", "--unshallow", "--no-write-fetch-head"});
  }
  // A message can hold anything but a zero byte, so an entry starts with one and a mark that starts no path.
  std::vector<std::string> arguments{"log", "-z", "--topo-order", "--encoding=UTF-8",
                                     "--format=%x00//%H%x00%P%x00%aN%x00%B"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  arguments.insert(arguments.end(), {good + ".." + bad, "--"});
  const std::string text = git(arguments);
  static const Pattern entry_start(R"(^\x00//[0-9a-f]{40,64}\x00)");
  constexpr std::string_view mark("\0\0//", 4);
  std::vector<LoggedCommit> commits;
  for (size_t start = 0; start < text.size();) {
    size_t end = text.find(mark, start + 1);
    while (end != std::string::npos && !entry_start.found_in(std::string_view(text).substr(end + 1, 70))) {
      end = text.find(mark, end + 1);
    }
    end = end == std::string::npos ? text.size() : end + 1;
    commits.push_back(read_entry(std::string_view(text).substr(start + 3, end - start - 3)));
    start = end;
  }
  return commits;
}

std::vector<LoggedCommit> GitClone::commits_between(const std::string& good, const std::string& bad) {
  return read_log(good, bad, {});
}

CommitLog GitClone::log(const std::string& good, const std::string& bad) {
  CommitLog log{read_log(resolve(good), resolve(bad),
                         {"--name-only", "--no-renames", fmt::format("--max-count={}", most_logged_commits + 1)})};
  log.is_cut = log.commits.size() > most_logged_commits;
  log.commits.resize(std::min(log.commits.size(), most_logged_commits));
  return log;
}

std::optional<std::string> GitClone::read_file(const std::string& revision, const std::string& path) {
  return try_git({"cat-file", "blob", resolve(revision) + ":" + path});
}

std::vector<std::string> GitClone::list_files(const std::string& revision) {
  const std::string text = git({"ls-tree", "-r", "-z", "--name-only", "--full-tree", resolve(revision)});
  std::vector<std::string> files;
  for (const std::string_view file : split(text, '\0')) {
    if (!file.empty()) {
      files.push_back(to_valid_utf8(file));
    }
  }
  return files;
}

}  // namespace regressbot::forge
