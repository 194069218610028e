#include "core/system/subprocess.h"

#include <array>
#include <csignal>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include "core/errors.h"
#include "core/system/descriptor.h"
#include "core/text.h"
#include "core/utf8.h"

namespace regressbot {
namespace {

constexpr size_t kept_error_bytes = 4096;
constexpr int wait_tick_ms = 50;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
      throw UnavailableError("cannot make a pipe: " + std::generic_category().message(errno));
    }
    ours.reset(ends[0]);
    theirs.reset(ends[1]);
  }

  // `text` is a string or a Spool.
  void read_into(auto& text) {
    std::array<char, 65536> buffer{};
    const ssize_t size = read(ours.get(), buffer.data(), buffer.size());
    if (size > 0) {
      text.append(std::string_view(buffer.data(), size));
    } else if (size == 0 || errno != EINTR) {
      ours.reset();
    }
  }

  Descriptor ours;
  Descriptor theirs;
};

std::vector<std::string> environment_with(const std::map<std::string, std::string>& added) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text(*entry);
    if (!added.contains(text.substr(0, text.find('=')))) {
      entries.push_back(text);
    }
  }
  for (const auto& [name, value] : added) {
    entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) {
    pointers.push_back(text.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

// A process in a group of its own, all of which ends with this object.
class ProcessGroup {
 public:
  ProcessGroup(const Subprocess& command, int output, int errors) {
    std::vector<std::string> arguments = command.arguments;
    std::vector<std::string> environment = environment_with(command.environment);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
    // The daemon blocks and ignores signals that the command must get as usual.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    const int error = posix_spawnp(&id_, arguments.front().c_str(), &actions, &attributes,
                                   pointers_to(arguments).data(), pointers_to(environment).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
      throw UnavailableError(fmt::format("cannot run {} in {}: {}", arguments.front(), command.folder.string(),
                                         std::generic_category().message(error)));
    }
  }

  ~ProcessGroup() {
    kill(-id_, SIGKILL);
    kill(id_, SIGKILL);  // it may have left its group
    waitpid(id_, nullptr, 0);
  }

  ProcessGroup(const ProcessGroup&) = delete;
  ProcessGroup& operator=(const ProcessGroup&) = delete;

  // Leaves the process unreaped, so that its id cannot be given to another before the group is ended.
  std::optional<siginfo_t> ending() const {
    siginfo_t info{};
    waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT);
    return info.si_pid == id_ ? std::optional(info) : std::nullopt;
  }

 private:
  pid_t id_ = 0;
};

// Returns whether there was anything to read.
bool read_streams(Pipe& output, Pipe& errors, SubprocessResult& result, int wait_ms) {
  std::array<pollfd, 2> streams{{{output.ours.get(), POLLIN, 0}, {errors.ours.get(), POLLIN, 0}}};
  if (poll(streams.data(), streams.size(), wait_ms) <= 0) {
    return false;
  }
  if (streams[0].revents != 0) {
    output.read_into(result.output);
  }
  if (streams[1].revents != 0) {
    std::string& text = result.last_error_line;
    errors.read_into(text);
    text.erase(0, text.size() - std::min(text.size(), kept_error_bytes));
  }
  return true;
}

std::string last_line_of(std::string_view text) {
  text = trim(text);
  return shorten(printable(redact(text.substr(text.rfind('\n') + 1))), 300);
}

}  // namespace

SubprocessResult run_subprocess(const Subprocess& command, const std::stop_token& stop) {
  const std::string& program = command.arguments.front();
  Pipe output;
  Pipe errors;
  const ProcessGroup process(command, output.theirs.get(), errors.theirs.get());
  output.theirs.reset();
  errors.theirs.reset();
  const auto deadline = std::chrono::steady_clock::now() + command.timeout;
  SubprocessResult result;
  // A child that it left behind may hold the pipes open, so the end is the process's, not the pipes'.
  std::optional<siginfo_t> ending;
  while (read_streams(output, errors, result, ending ? 0 : wait_tick_ms) || !ending) {
    throw_if_stopped(stop);
    if (std::chrono::steady_clock::now() > deadline) {
      throw UnavailableError(
          fmt::format("{}: did not end within {} (timeout)", program, format_duration(command.timeout)));
    }
    if (!command.keeps_output) {
      result.output = {};
    } else if (result.output.size() > command.max_output) {
      throw OverLimit(
          fmt::format("{}: wrote more than {} (limits.report_size)", program, count_of(command.max_output, "byte")));
    }
    ending = process.ending();
  }
  if (ending->si_code != CLD_EXITED) {
    throw UnavailableError(fmt::format("{}: was ended by signal {}", program, ending->si_status));
  }
  result.status = ending->si_status;
  result.last_error_line = last_line_of(result.last_error_line);
  return result;
}

}  // namespace regressbot
