#include "fetchers/input.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <set>
#include <system_error>

#include <fmt/core.h>
#include <sys/stat.h>

#include "core/url.h"
#include "fetchers/formats/collection.h"
#include "fetchers/formats/limit_errors.h"
#include "fetchers/formats/testlogs.h"

namespace regressbot::fetchers {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_unreadable(const std::string& name) {
  throw InputError(fmt::format("{}: {}", name, std::generic_category().message(errno)));
}

formats::ByteStream bytes_of(const std::shared_ptr<std::FILE>& file, const std::string& name) {
  return [file, name](std::span<char> buffer) {
    const size_t count = std::fread(buffer.data(), 1, buffer.size(), file.get());
    if (std::ferror(file.get()) != 0) {
      refuse_unreadable(name);
    }
    return count;
  };
}

formats::Entry open_entry(const fs::path& path, std::string name_inside) {
  std::FILE* opened = std::fopen(path.c_str(), "rbe");
  if (opened == nullptr) {
    refuse_unreadable(path.string());
  }
  const std::shared_ptr<std::FILE> file(opened, [](std::FILE* open) { std::fclose(open); });
  struct stat facts{};
  fstat(fileno(opened), &facts);
  return {.path = std::move(name_inside),
          .modified = facts.st_mtime,
          .size = static_cast<size_t>(facts.st_size),
          .bytes = bytes_of(file, path.string())};
}

// Hidden folders and installed packages hold other people's reports. Bazel's links other than bazel-testlogs would give
// the same results a second time.
bool is_passed_over(const fs::directory_entry& folder) {
  const std::string name = folder.path().filename();
  return name.starts_with('.') || name == "node_modules" ||
         (folder.is_symlink() && name != "bazel-testlogs" && name.starts_with("bazel-"));
}

class FolderWalk {
 public:
  FolderWalk(formats::Collection& collection, const formats::ReadOptions& options)
      : collection_(collection), options_(options) {}

  void walk(const fs::path& folder, const fs::path& inside) {
    std::error_code error;
    // Links are followed, but to each folder once.
    if (!visited_.insert(fs::canonical(folder, error)).second && !error) {
      return;
    }
    std::vector<fs::directory_entry> entries;
    for (fs::directory_iterator each(folder, error); !error && each != fs::directory_iterator();
         each.increment(error)) {
      if (++count_ > options_.limits.archive_entries) {
        formats::refuse_over(formats::Limit::archive_entries, options_.limits, options_.name);
      }
      entries.push_back(*each);
    }
    if (error) {
      collection_.add_fault(fmt::format("{}: {}", folder.string(), error.message()));
    }
    // Links last, so that a folder is read under its own name rather than as "latest".
    std::ranges::sort(entries, {}, [&](const fs::directory_entry& entry) {
      return std::pair(entry.is_symlink(error), entry.path());
    });
    for (const fs::directory_entry& entry : entries) {
      if (entry.is_regular_file(error)) {
        add_file(entry.path(), inside / entry.path().filename());
      } else if (entry.is_directory(error) && !is_passed_over(entry)) {
        walk(entry.path(), inside / entry.path().filename());
      }
    }
  }

 private:
  void add_file(const fs::path& path, const fs::path& inside) {
    std::optional<formats::Entry> file;
    try {
      file = open_entry(path, inside.generic_string());
    } catch (const InputError& error) {
      collection_.add_fault(error.what());
      return;
    }
    collection_.add(std::move(*file));
  }

  formats::Collection& collection_;
  const formats::ReadOptions& options_;
  std::set<fs::path> visited_;
  size_t count_ = 0;
};

// A test.xml is where its URI says, or in a copy of the testlogs beside the event file, as among a CI job's artifacts.
formats::TestXmlOpener test_xml_opener(const fs::path& folder, std::optional<int64_t> events_written) {
  return [folder, events_written](const std::string& uri) -> std::optional<formats::Entry> {
    constexpr std::string_view scheme = "file://";
    constexpr int64_t clock_slack_seconds = 2;
    const std::string path = percent_decode(uri);
    std::error_code error;
    if (path.starts_with(scheme) && fs::is_regular_file(path.substr(scheme.size()), error)) {
      formats::Entry file = open_entry(path.substr(scheme.size()), path.substr(scheme.size()));
      const bool is_written_over = events_written && file.modified > *events_written + clock_slack_seconds;
      return is_written_over ? std::nullopt : std::optional(std::move(file));
    }
    if (const std::optional<std::string> below = formats::path_in_testlogs(path)) {
      for (const std::string_view tree : {"bazel-testlogs", "testlogs"}) {
        if (const fs::path copy = folder / tree / *below; fs::is_regular_file(copy, error)) {
          return open_entry(copy, copy.string());
        }
      }
    }
    return std::nullopt;
  };
}

}  // namespace

Report read_path(const fs::path& path, formats::ReadOptions options) {
  if (options.name.empty()) {
    options.name = path == "-" ? "stdin" : path.string();
  }
  formats::Collection collection(options);
  std::error_code error;
  if (path == "-") {
    collection.read_whole({.bytes = bytes_of({stdin, [](std::FILE*) {}}, options.name)});
    return std::move(collection).finish(test_xml_opener(".", std::nullopt));
  }
  if (fs::is_directory(path, error)) {
    FolderWalk(collection, options).walk(path, "");
    return std::move(collection).finish(test_xml_opener(path, std::nullopt));
  }
  formats::Entry file = open_entry(path, "");
  const int64_t written = file.modified;
  collection.read_whole(std::move(file));
  return std::move(collection).finish(test_xml_opener(path.parent_path(), written));
}

}  // namespace regressbot::fetchers
