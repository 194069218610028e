#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/model/report.h"
#include "fetchers/formats/read.h"
#include "fetchers/local/layout.h"

namespace regressbot::fetchers {

// The files of one run in a folder, not yet read.
struct FolderRun {
  std::string id;  // empty if the layout names no runs
  TimePoint time;
  bool is_dated = false;  // the time is from the layout's {date}, not from the files
  bool is_split = false;  // more files may belong to it than there are
  std::vector<LaidOutFile> files;
};

// Groups files by their run, oldest first: by date, by the numbers in their ids, or else by when they were written.
std::vector<FolderRun> group_into_runs(std::vector<LaidOutFile> files, bool is_split);

// The runs of a folder, oldest first. Throws InputError if the layout is wrong or nothing in the folder fits it.
std::vector<FolderRun> list_folder_runs(const std::filesystem::path& folder, const std::string& layout);

// Throws InputError, naming the file, if it is broken or holds no results.
Report read_laid_out_file(const LaidOutFile& file, formats::ReadOptions options);

// Sets what the files' places say of a run whose report has been read from them.
void finish_folder_run(Run& run, const FolderRun& files);

// Throws InputError, naming the file, if one is broken. Files that are not reports are passed over if others are.
Run read_folder_run(const FolderRun& files, const formats::ReadOptions& options);

}  // namespace regressbot::fetchers
