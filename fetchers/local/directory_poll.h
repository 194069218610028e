#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fetchers/fetcher.h"
#include "fetchers/local/folder_runs.h"

namespace regressbot::fetchers {

struct DirectorySettings {
  std::string name;
  std::filesystem::path path;
  std::optional<Layout> layout;  // none: each file or folder in `path` is a run
  Duration quiet;
  size_t history = 0;
  bool counts_parts = false;
  formats::ReadOptions options;
};

// The signatures of files that could not be read, by the ledger's keys. They are not in the cursor, so each start tries
// them again: the cause may have been a permission or a limit.
using BrokenFiles = std::map<std::string, std::string>;

// What a `directory` source keeps from poll to poll, apart from its cursor.
struct WatchedDirectory {
  DirectorySettings settings;
  Clock& clock;
  WaitForRoom wait_for_room;
  BrokenFiles broken;
};

// Gives `sink` what is new in `runs`, which are all that the folder now holds. Throws as Fetcher::poll does.
void take_new_files(WatchedDirectory& directory, std::vector<FolderRun> runs, const std::string& cursor, RunSink& sink,
                    const std::stop_token& stop);

}  // namespace regressbot::fetchers
