// The `directory` source: reports and saved pages that are dropped into a folder.

#include "fetchers/directory.h"

#include <algorithm>

#include "core/log.h"
#include "core/text.h"
#include "fetchers/directory_ledger.h"
#include "fetchers/file_state.h"
#include "fetchers/folder_runs.h"
#include "fetchers/reading.h"
#include "fetchers/source_types.h"

namespace regressbot::fetchers {
namespace {

struct DirectorySettings {
  std::string name;
  std::filesystem::path path;
  std::optional<Layout> layout;  // none: each file or folder in `path` is a run
  Duration quiet;
  size_t history = 0;
  bool counts_parts = false;
  formats::ReadOptions options;
};

std::optional<Layout> read_layout(const config::Table& table) {
  const std::optional<std::string> text = table.text("layout");
  try {
    return text ? std::optional(Layout(*text)) : std::nullopt;
  } catch (const InputError& error) {
    table.fail("layout", error.what());
  }
}

// "41" for 41.xml and 41.tar.gz, and "v1.2" for v1.2.
std::string without_extensions(const std::string& name) {
  static const Pattern extensions(R"((\.tar)?\.[A-Za-z][A-Za-z0-9]{0,5}$)");
  return extensions.replace_all(name, "");
}

std::vector<FolderRun> list_runs_in(const DirectorySettings& settings) {
  if (std::error_code error; !std::filesystem::exists(settings.path, error)) {
    throw UnavailableError(fmt::format("{}: {}", settings.path.string(), error ? error.message() : "does not exist"));
  }
  if (settings.layout || is_rewritten_by_each_run(settings.path)) {
    const Layout layout = settings.layout.value_or(Layout("."));
    return group_into_runs(layout.find_in(settings.path), layout.splits_runs());
  }
  std::vector<LaidOutFile> files = Layout("*").find_in(settings.path);
  for (LaidOutFile& file : files) {
    file.run = without_extensions(file.name);
    if (file.run.find_first_of("0123456789") == std::string::npos) {
      file.target = file.run;
    }
  }
  std::vector<FolderRun> runs = group_into_runs(std::move(files), false);
  for (FolderRun& run : runs) {
    run.is_split = !run.files.front().target.empty();  // unit.xml is likelier to be one suite than one run
  }
  return runs;
}

class DirectoryPoll {
 public:
  DirectoryPoll(const DirectorySettings& settings, const std::string& cursor, RunSink& sink)
      : settings_(settings), sink_(sink), saved_(cursor), ledger_(DirectoryLedger::from_cursor(cursor)) {}

  void run(Clock& clock, const std::stop_token& stop) {
    std::vector<FolderRun> runs = list_runs_in(settings_);
    look_at(runs);
    order_after_taken_runs(runs, clock.now());
    std::erase_if(runs, [&](const FolderRun& run) { return changed_files(run).empty(); });
    if (ledger_.has_backlog) {
      pass_over_oldest(runs);
    }
    if (!runs.empty()) {
      clock.sleep_for(settings_.quiet, stop);
    }
    is_historic_ = ledger_.has_backlog && runs.size() > 1;
    for (size_t done = 0; done < runs.size(); ++done) {
      throw_if_stopped(stop);
      sink_.progress(done, runs.size());
      take_changes(runs[done]);
    }
    sink_.progress(runs.size(), runs.size());
    ledger_.has_backlog = false;
    if (const std::string cursor = ledger_.to_cursor(); cursor != saved_) {
      sink_.save(cursor);
    }
    troubles_.throw_if_any();
  }

 private:
  using Files = std::vector<const LaidOutFile*>;

  DirectoryLedger::Entry& entry_of(const LaidOutFile& file) { return ledger_.files[fingerprint(file.name)]; }

  void look_at(const std::vector<FolderRun>& runs) {
    for (const FolderRun& run : runs) {
      for (const LaidOutFile& file : run.files) {
        signatures_[fingerprint(file.name)] = state_of(file.path).signature;
      }
    }
    // A share that is not mounted looks empty, and its files are not new when it is back.
    if (!signatures_.empty()) {
      std::erase_if(ledger_.files, [&](const auto& file) { return !signatures_.contains(file.first); });
    }
  }

  bool was_taken(const FolderRun& run) {
    return std::ranges::any_of(run.files, [&](const LaidOutFile& file) { return !entry_of(file).contents.empty(); });
  }

  // A file that kept an old time as it was copied in is still the newest run, unless its number says otherwise.
  void order_after_taken_runs(std::vector<FolderRun>& runs, TimePoint now) {
    std::vector<std::string> ids;
    std::ranges::transform(runs, std::back_inserter(ids), &FolderRun::id);
    const bool are_numbered = differ_only_in_numbers(ids);
    for (auto run = runs.rbegin(); run != runs.rend() && !run->is_dated; ++run) {
      run->time = std::max(std::min(run->time, now), ledger_.newest_run);
      if (are_numbered && was_taken(*run)) {
        break;
      }
    }
  }

  Files changed_files(const FolderRun& run) {
    Files changed;
    for (const LaidOutFile& file : run.files) {
      const std::string& signature = signatures_[fingerprint(file.name)];
      if (!signature.empty() && signature != entry_of(file).signature) {
        changed.push_back(&file);
      }
    }
    return changed;
  }

  void pass_over_oldest(std::vector<FolderRun>& runs) {
    const size_t excess = runs.size() - std::min(runs.size(), settings_.history);
    for (const FolderRun& run : std::span(runs).first(excess)) {
      for (const LaidOutFile& file : run.files) {
        entry_of(file).signature = signatures_[fingerprint(file.name)];
      }
    }
    if (excess > 0) {
      logging::info("{}: passing over the oldest {} (history)", settings_.name, count_of(excess, "run"));
    }
    runs.erase(runs.begin(), runs.begin() + static_cast<ptrdiff_t>(excess));
  }

  bool is_at_rest(const LaidOutFile& file) {
    return state_of(file.path).signature == signatures_[fingerprint(file.name)] && !is_being_written(file.path);
  }

  void take_changes(const FolderRun& run) {
    const Files changed = changed_files(run);
    if (!std::ranges::all_of(changed, [&](const LaidOutFile* file) { return is_at_rest(*file); })) {
      logging::info("{}: {} is still being written", settings_.name, changed.back()->path.string());
    } else if (settings_.counts_parts && !run.id.empty()) {
      std::ranges::for_each(changed, [&](const LaidOutFile* file) { take_together(run, {file}); });
    } else {
      take_together(run, changed);
    }
  }

  // One run or part, so that files which arrive together are told of together.
  void take_together(const FolderRun& folder_run, const Files& files) {
    const bool is_joining = !folder_run.id.empty() && was_taken(folder_run);
    const bool has_reused_name = is_joining || (!settings_.layout && folder_run.is_split);
    const bool is_renewed = has_reused_name && is_a_run_by_itself(*files.front());
    Run run;
    std::map<const LaidOutFile*, DirectoryLedger::Entry> read;
    for (const LaidOutFile* file : files) {
      if (std::optional<DirectoryLedger::Entry> entry = read_into(run.report, *file)) {
        read.emplace(file, *entry);
      }
    }
    if (read.empty()) {
      return;
    }
    finish_folder_run(run, folder_run);
    run.historic = is_historic_;
    if (is_renewed) {
      run.time = std::max(folder_run.time, ledger_.newest_run);
      run.id += "@" + format_time(state_of(files.front()->path).modified);
    } else if (settings_.counts_parts && !run.id.empty()) {
      run.part = files.front()->name;
      run.selective = false;  // the judge knows from the count whether any are absent
    } else if (is_joining) {
      run.part = fmt::format("{}@{:.8}", read.begin()->first->name, read.begin()->second.contents);
    }
    hand_in(std::move(run), read);
  }

  // Without a layout, a file that is written again is the next run; a folder is still the run that it was.
  bool is_a_run_by_itself(const LaidOutFile& file) const {
    return file.run.empty() || (!settings_.layout && !std::filesystem::is_directory(file.path));
  }

  // Returns the entry that the file gets once its run is stored, or nothing if it added nothing to `report`.
  std::optional<DirectoryLedger::Entry> read_into(Report& report, const LaidOutFile& file) {
    DirectoryLedger::Entry& entry = entry_of(file);
    const std::string& signature = signatures_[fingerprint(file.name)];
    try {
      Report read = read_laid_out_file(file, settings_.options);
      const std::string contents = execution_fingerprint(read, fingerprint_of_contents(file.path));
      if (!is_at_rest(file)) {
        return std::nullopt;
      }
      if (contents == entry.contents) {
        entry.signature = signature;
        return std::nullopt;
      }
      if (!entry.contents.empty() && !entry.is_open && !is_a_run_by_itself(file)) {
        throw InputError(fmt::format("{}: changed after it was taken into run {}, which stays as it was",
                                     file.path.string(), file.run));
      }
      const bool is_open = !is_complete(read) || std::filesystem::is_directory(file.path);
      append_report(report, std::move(read));
      return {{.signature = signature, .contents = contents, .is_open = is_open}};
    } catch (const InputError& error) {
      // It is named once, and read again when it changes.
      troubles_.add(error);
      entry.signature = signature;
      report.complete = report.complete && dynamic_cast<const formats::NotAReport*>(&error) != nullptr;
      return std::nullopt;
    }
  }

  void hand_in(Run run, const std::map<const LaidOutFile*, DirectoryLedger::Entry>& read) {
    for (const auto& [file, entry] : read) {
      entry_of(*file) = entry;
    }
    ledger_.newest_run = read.begin()->first->date ? ledger_.newest_run : std::max(ledger_.newest_run, *run.time);
    try {
      const std::string cursor = ledger_.to_cursor();
      sink_.take(std::move(run), cursor);
      saved_ = cursor;
    } catch (const InputError& error) {
      troubles_.add(InputError(fmt::format("{}: {}", read.begin()->first->path.string(), error.what())));
    }
  }

  const DirectorySettings& settings_;
  RunSink& sink_;
  std::string saved_;
  DirectoryLedger ledger_;
  std::map<std::string, std::string> signatures_;  // as the poll began, by the ledger's keys
  bool is_historic_ = false;
  Troubles troubles_;
};

class DirectoryFetcher final : public Fetcher {
 public:
  DirectoryFetcher(const config::Source& source, const Surroundings& surroundings)
      : settings_{.name = source.name,
                  .path = source.table.require(&config::Table::path, "path"),
                  .layout = read_layout(source.table),
                  .quiet = source.table.duration("quiet").value_or(std::chrono::seconds(1)),
                  .history = static_cast<size_t>(source.table.integer("history", 1).value_or(1000)),
                  .counts_parts = source.parts > 0,
                  .options = read_options_of(source, surroundings.limits)},
        clock_(surroundings.clock) {}

  void poll(const std::string& cursor, RunSink& sink, const std::stop_token& stop) override {
    DirectoryPoll(settings_, cursor, sink).run(clock_, stop);
  }

  std::vector<Run> latest_runs(size_t count) override {
    const std::vector<FolderRun> all = list_runs_in(settings_);
    std::vector<Run> runs;
    for (auto run = all.rbegin(); run != all.rend() && runs.size() < count; ++run) {
      runs.push_back(runs.empty() ? read_folder_run(*run, settings_.options) : Run{.id = run->id, .time = run->time});
    }
    return runs;
  }

 private:
  DirectorySettings settings_;
  Clock& clock_;
};

}  // namespace

bool is_rewritten_by_each_run(const std::filesystem::path& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error) || (path / "").parent_path().string().ends_with("testlogs")) {
    return true;
  }
  const std::filesystem::directory_iterator entries(path, error);
  return std::any_of(begin(entries), end(entries), [](const std::filesystem::directory_entry& entry) {
    return glob_matches("TEST-*.xml", entry.path().filename().string());
  });
}

SourceType directory_source() {
  return {"directory", {"path", "layout", "quiet", "history", "format", "target"}, make_a<DirectoryFetcher>};
}

}  // namespace regressbot::fetchers
