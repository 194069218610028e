#include "fetchers/local/file_state.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <vector>

#include <fcntl.h>
#include <fmt/core.h>

#include "core/crypto.h"
#include "core/system/descriptor.h"

namespace regressbot::fetchers {
namespace {

// A log that some daemon keeps open must not hold a run back for ever.
constexpr auto longest_pause_in_writing = std::chrono::minutes(10);

std::vector<std::filesystem::path> files_at(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::is_regular_file(path, error)) {
    return {path};
  }
  std::vector<std::filesystem::path> files;
  std::filesystem::recursive_directory_iterator entry(path, std::filesystem::directory_options::skip_permission_denied,
                                                      error);
  for (; !error && entry != end(entry); entry.increment(error)) {
    if (std::error_code vanished; entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(vanished)) {
      files.push_back(entry->path());
    }
  }
  std::ranges::sort(files);
  return files;
}

// The kernel refuses a read lease on a file that is open for writing.
bool is_open_for_writing(const std::filesystem::path& file) {
  const Descriptor probe(open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  // If a writer comes during the lease we are sent a signal. SIGURG, unlike the usual SIGIO, ends no process.
  return fcntl(probe.get(), F_SETSIG, SIGURG) == 0 && fcntl(probe.get(), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
}

}  // namespace

FileState state_of(const std::filesystem::path& path) {
  FileState state;
  uint64_t hash = 0;
  for (const std::filesystem::path& file : files_at(path)) {
    std::error_code vanished;
    const auto modified = std::chrono::file_clock::to_sys(std::filesystem::last_write_time(file, vanished));
    const uintmax_t size = std::filesystem::file_size(file, vanished);
    const std::string_view name = std::string_view(file.native()).substr(path.native().size());
    hash = stable_hash(fmt::format("{} {} {}", name, size, modified.time_since_epoch().count()), hash);
    state.bytes += vanished ? 0 : size;
    state.modified = std::max(state.modified, std::chrono::floor<Duration>(modified));
  }
  state.signature = hash == 0 ? "" : fmt::format("{:016x}", hash);
  return state;
}

bool is_being_written(const std::filesystem::path& path) {
  const auto lately = std::chrono::file_clock::now() - longest_pause_in_writing;
  return std::ranges::any_of(files_at(path), [&](const std::filesystem::path& file) {
    std::error_code vanished;
    return std::filesystem::last_write_time(file, vanished) > lately && is_open_for_writing(file);
  });
}

std::string fingerprint_of_contents(const std::filesystem::path& path) {
  uint64_t hash = 0;
  std::string buffer(size_t{1} << 16, '\0');
  for (const std::filesystem::path& file : files_at(path)) {
    std::ifstream input(file, std::ios::binary);
    while (input.read(buffer.data(), std::ssize(buffer)).gcount() > 0) {
      hash = stable_hash(std::string_view(buffer).substr(0, input.gcount()), hash);
    }
  }
  return fmt::format("{:016x}", hash);
}

bool is_temporary_name(const std::string& name) {
  constexpr std::array endings{"~", ".tmp", ".temp", ".part", ".partial", ".crdownload", ".download", ".swp"};
  return name.starts_with('.') || std::ranges::any_of(endings, [&](const char* end) { return name.ends_with(end); });
}

}  // namespace regressbot::fetchers
