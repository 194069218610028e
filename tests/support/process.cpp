#include "tests/support/process.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <stdexcept>
#include <thread>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/clock.h"
#include "tests/support/loopback_server.h"

namespace regressbot::testing {
namespace {

std::vector<char*> as_null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) {
    pointers.push_back(word.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

// The program reads these, and the tests may themselves run in CI.
bool is_of_a_ci_system(std::string_view entry) {
  constexpr std::array prefixes{"GITHUB_", "GITLAB_", "CI_", "JENKINS_", "BUILDKITE", "CIRCLE", "REGRESSBOT_SERVER"};
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return entry.starts_with(prefix); });
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& added) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!added.contains(text.substr(0, text.find('='))) && !is_of_a_ci_system(text)) {
      entries.push_back(text);
    }
  }
  for (const auto& [name, value] : added) {
    entries.push_back(std::string(name).append("=").append(value));
  }
  return entries;
}

}  // namespace

Process::Process(const Launch& launch) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, streams_.write("in", launch.input).c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, streams_.write("out", "").c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, streams_.write("err", "").c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addchdir_np(&actions, (launch.folder.empty() ? streams_.path() : launch.folder).c_str());
  std::vector<std::string> arguments = launch.arguments;
  std::vector<std::string> environment = environment_with(launch.environment);
  const int failure = posix_spawnp(&id_, arguments.at(0).c_str(), &actions, nullptr,
                                   as_null_terminated(arguments).data(), as_null_terminated(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    throw std::system_error(failure, std::generic_category(), "cannot start " + arguments[0]);
  }
}

Process::~Process() {
  if (is_running()) {
    signal(SIGKILL);
    waitpid(id_, nullptr, 0);
  }
}

bool Process::is_running() {
  if (int raw = 0; !status_ && waitpid(id_, &raw, WNOHANG) == id_) {
    status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
  }
  return !status_;
}

void Process::signal(int number) {
  if (is_running()) {
    kill(id_, number);
  }
}

Ended Process::wait(Duration limit) {
  const auto has_ended = [this] { return !is_running(); };
  if (!eventually(has_ended, limit)) {
    signal(SIGKILL);
    eventually(has_ended);
  }
  return {status_.value_or(-1), out(), err()};
}

std::string Process::out() const { return contents_of(streams_ / "out"); }
std::string Process::err() const { return contents_of(streams_ / "err"); }

bool eventually(const std::function<bool()>& condition, Duration limit) {
  const SystemClock clock;
  const Duration start = clock.uptime();
  while (!condition()) {
    const Duration waited = clock.uptime() - start;
    if (waited > limit) {
      return false;
    }
    std::this_thread::sleep_for(std::min(Duration(1) + waited / 10, Duration(100)));
  }
  return true;
}

int free_port() {
  return LoopbackServer([](const Received&) { return Answer{}; }).port();
}

}  // namespace regressbot::testing
