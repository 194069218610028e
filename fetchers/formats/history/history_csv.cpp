#include "fetchers/formats/history/history_csv.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "core/errors.h"
#include "core/log.h"
#include "core/pattern.h"
#include "core/system/files.h"
#include "core/text.h"
#include "core/utf8.h"
#include "fetchers/formats/history/columns.h"
#include "fetchers/formats/history/csv.h"
#include "fetchers/formats/spaces.h"

namespace regressbot::formats {
namespace {

// In a file saved as Windows-1252, a dash or a no-break space is read as U+FFFD.
bool means_nothing(std::string_view cell) {
  constexpr std::array words{"-", "–", "—", "\uFFFD", "na", "n/a", "#n/a", "null", "none", "nan"};
  return cell.empty() || std::ranges::any_of(words, [&](const char* word) { return equals_ignoring_case(cell, word); });
}

// A number as a spreadsheet writes it. Where semicolons separate the cells, a lone comma is the decimal mark.
std::optional<double> read_spreadsheet_number(std::string_view cell, char separator) {
  // U+FFFD may also be the dash of "1–2", so it counts as a space only between groups of three digits.
  static const Pattern grouped(matching_any_space(R"(^\d{1,3}( \d{3})+([.,]\d*)?$)"));
  std::string text = grouped.found_in(cell) ? plain_cell(cell) : with_plain_spaces(cell);
  std::erase_if(text, [](char c) { return c == ' ' || c == '\'' || c == '+'; });
  const size_t comma = text.rfind(',');
  const size_t dot = text.rfind('.');
  const bool groups_thousands = separator == ',' && text.size() - comma == 4 && !text.starts_with('0');
  const bool has_decimal_comma =
      comma != std::string::npos && (dot == std::string::npos ? !groups_thousands : comma > dot);
  std::erase(text, has_decimal_comma ? '.' : ',');
  std::ranges::replace(text, ',', '.');
  return parse_double(text);
}

}  // namespace

class HistoryCsv::Reader {
 public:
  Reader(std::string bytes, std::string name, const Limits& limits)
      : name_(std::move(name)),
        limits_(limits),
        decoder_(bytes),
        text_(decoder_.decode(std::move(bytes))),
        header_(read_header()),
        rows_(text_, header_.separator) {
    with_place([&] { find_runs(); });
    if (runs_.empty()) {
      throw InputError(fmt::format("{}: there are no rows below the header", name_));
    }
    order_runs();
  }

  size_t size() const { return runs_.size(); }
  void rewind() { next_ = 0; }

  std::optional<Run> next(std::vector<Target> spare) {
    if (next_ == runs_.size()) {
      return std::nullopt;
    }
    const Listed& listed = runs_[next_++];
    run_ = {.id = listed.id, .time = listed.time, .report = {.format = "csv"}};
    targets_.clear();
    progress_.clear();
    spare_ = std::move(spare);
    for (const auto& [start, end] : listed.stretches) {
      rows_.seek(start);
      with_place([&, stop = end] {
        while (rows_.position() < stop && rows_.next()) {
          if (!holds_no_result()) {
            check_row_shape();
            add_row();
          }
        }
      });
    }
    // One row with `complete` false makes every target incomplete, except those whose own rows say true.
    for (size_t i = 0; i < run_.report.targets.size(); ++i) {
      run_.report.targets[i].complete = progress_[i].said_complete.value_or(!run_.selective);
      run_.report.targets[i].cases.resize(progress_[i].cases);
    }
    return std::move(run_);
  }

 private:
  // A run's rows need not be together.
  struct Listed {
    std::string id;
    std::optional<TimePoint> time;
    std::vector<std::pair<size_t, size_t>> stretches;
  };

  struct Progress {
    size_t cases = 0;  // how many are read; any after them are spare
    std::optional<bool> said_complete;
  };

  HistoryHeader read_header() const {
    try {
      if (const std::optional<HistoryHeader> header = find_history_header(text_)) {
        return *header;
      }
      if (text_.find('\0') != std::string::npos) {
        throw InputError(fmt::format("not a history CSV: it is {}", binary_cause));
      }
      throw InputError(trim(text_).empty() ? "the file is empty"
                                           : "not a history CSV: no header names the columns run, test and status");
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", name_, error.what()));
    }
  }

  template <typename Action>
  void with_place(Action action) {
    try {
      action();
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", name_, rows_.line(), error.what()));
    }
  }

  size_t place_of(Column column) const { return header_.places[static_cast<size_t>(column)]; }

  // It is called twenty times a row, and g++ would not inline it.
  [[gnu::always_inline]] std::string_view cell(Column column) const {
    const size_t place = place_of(column);
    return place < rows_.cells().size() ? rows_.cells()[place] : std::string_view();
  }

  [[noreturn]] void refuse(Column column, std::string_view wanted) const {
    const std::string cause =
        decoder_.has_spoilt(cell(column)) ? decoder_.spoilt_cause() : fmt::format("is not {}", wanted);
    throw InputError(fmt::format("{} is '{}', which {}", column_names[static_cast<size_t>(column)],
                                 shorten(cell(column), 60), cause));
  }

  bool holds_no_result() const {
    if (cell(Column::status).empty() && cell(Column::test).empty() && cell(Column::complete).empty()) {
      return true;
    }
    return equals_ignoring_case(cell(Column::status), "status") && equals_ignoring_case(cell(Column::run), "run");
  }

  void check_row_shape() const {
    const std::vector<std::string_view>& cells = rows_.cells();
    if (cells.size() > header_.width &&
        !std::ranges::all_of(std::span(cells).subspan(header_.width), &std::string_view::empty)) {
      throw InputError(fmt::format("the row has {} cells and the header {}; a cell with '{}' in it needs quotes",
                                   cells.size(), header_.width, header_.separator));
    }
    if (cells.size() < header_.width && rows_.position() == text_.size() && text_.back() != '\n' &&
        text_.back() != '\r') {
      throw InputError("the file ends in the middle of a row");
    }
    if (cell(Column::run).empty()) {
      throw InputError("the row names no run");
    }
  }

  void find_runs() {
    std::unordered_map<std::string, size_t> by_id;
    Listed* run = nullptr;
    for (rows_.seek(header_.end); rows_.next();) {
      if (holds_no_result()) {
        continue;
      }
      check_row_shape();
      if (run == nullptr || run->id != cell(Column::run)) {
        const auto [entry, is_new] = by_id.try_emplace(std::string(cell(Column::run)), runs_.size());
        run = is_new ? &runs_.emplace_back(Listed{.id = entry->first}) : &runs_[entry->second];
      }
      if (run->stretches.empty() || run->stretches.back().second != rows_.row_start()) {
        run->stretches.emplace_back(rows_.row_start(), 0);
      }
      if (!run->time && !means_nothing(cell(Column::time))) {
        run->time = parse_time(replace_all(plain_cell(cell(Column::time)), "/", "-"));
        if (!run->time) {
          refuse(Column::time, "a time with the year first, such as 2026-12-01T03:00:00Z or 2026-12-01 03:00");
        }
      }
      if (run->time || place_of(Column::time) == SIZE_MAX) {
        rows_.skip_rows_alike_through(place_of(Column::run));
      }
      run->stretches.back().second = rows_.position();
    }
  }

  void order_runs() {
    const auto has_time = [](const Listed& run) { return run.time.has_value(); };
    if (std::ranges::all_of(runs_, has_time)) {
      std::ranges::stable_sort(runs_, {}, &Listed::time);
    } else if (const auto untimed = std::ranges::find_if_not(runs_, has_time); std::ranges::any_of(runs_, has_time)) {
      rows_.seek(untimed->stretches.front().first);
      rows_.next();
      throw InputError(
          fmt::format("{}:{}: run '{}' has no time, though other runs have", name_, rows_.line(), untimed->id));
    } else if (std::ranges::all_of(runs_, [](const Listed& run) { return parse_double(run.id).has_value(); })) {
      std::ranges::stable_sort(runs_, {}, [](const Listed& run) { return *parse_double(run.id); });
    }
  }

  std::optional<bool> flag(Column column) const {
    const std::string_view text = cell(column);
    return text.empty() ? std::nullopt : read_flag(text, column);
  }

  std::optional<bool> read_flag(std::string_view text, Column column) const {
    if (text == "true" || text == "false") {
      return text == "true";
    }
    const std::string word = fmt::format(" {} ", to_lower(plain_cell(text)));
    if (const bool is_true = contains(" true yes y t 1 1.0 ", word);
        is_true || contains(" false no n f 0 0.0 ", word)) {
      return is_true;
    }
    if (!means_nothing(text)) {
      refuse(column, "true or false");
    }
    return std::nullopt;
  }

  std::optional<double> number(Column column) const {
    const std::string_view text = cell(column);
    return text.empty() ? std::nullopt : read_number(text, column);
  }

  std::optional<double> read_number(std::string_view text, Column column) const {
    std::optional<double> value = parse_double(text);
    if (!value && !means_nothing(text)) {
      value = read_spreadsheet_number(text, header_.separator);
      value = value || column != Column::seconds ? value : parse_seconds(plain_cell(text));
      if (!value) {
        refuse(column, "a number");
      }
    }
    return value && *value >= 0 ? value : std::nullopt;
  }

  std::optional<int> whole_number(Column column) const {
    const std::optional<double> value = number(column);
    return value ? std::optional(static_cast<int>(std::min(*value, 1e9))) : std::nullopt;
  }

  Status status() {
    std::optional<Status> known = parse_status(cell(Column::status));
    if (!known) {
      known = parse_status(plain_cell(cell(Column::status)));
    }
    if (!known && !std::exchange(has_warned_, true)) {
      logging::warning("{}:{}: the status '{}' is not known, and counts as neither a pass nor a failure", name_,
                       rows_.line(), shorten(cell(Column::status), 60));
    }
    return known.value_or(Status::unknown);
  }

  std::string_view name(Column column) {
    if (cell(column).size() > limits_.name_size) {
      throw InputError(fmt::format("a name is longer than limits.name_size ({})", count_of(limits_.name_size, "byte")));
    }
    if (decoder_.has_spoilt(cell(column)) && !std::exchange(has_spoilt_name_, true)) {
      logging::warning("{}:{}: the name '{}' {}, or two names may become one", name_, rows_.line(),
                       shorten(cell(column), 200), decoder_.spoilt_cause());
    }
    return cell(column);
  }

  size_t target_of_row() {
    std::vector<Target>& targets = run_.report.targets;
    if (last_target_ >= targets.size() || targets[last_target_].name != cell(Column::target) ||
        targets[last_target_].variant != cell(Column::variant)) {
      const auto [entry, is_new] =
          targets_.try_emplace({std::string(name(Column::target)), std::string(name(Column::variant))}, targets.size());
      if (is_new) {
        targets.push_back({.name = entry->first.first, .variant = entry->first.second});
        progress_.emplace_back();
        if (entry->second < spare_.size()) {
          targets.back().cases = std::move(spare_[entry->second].cases);
        }
      }
      last_target_ = entry->second;
    }
    return last_target_;
  }

  void add_row() {
    if (run_.commit.empty() && !cell(Column::commit).empty()) {
      run_.commit = cell(Column::commit);
    }
    if (run_.url.empty() && !cell(Column::url).empty()) {
      run_.url = cell(Column::url);
    }
    const std::optional<bool> complete = flag(Column::complete);
    run_.selective = run_.selective || complete == false;
    if (cell(Column::test).empty() && cell(Column::target).empty() && cell(Column::status).empty()) {
      run_.breakage = cell(Column::message);
      run_.lost_parts = whole_number(Column::lost_parts).value_or(0);
      return;
    }
    const size_t index = target_of_row();
    Progress& progress = progress_[index];
    if (complete) {
      progress.said_complete = *complete && progress.said_complete.value_or(true);
    }
    Target& target = run_.report.targets[index];
    target.benchmark = flag(Column::benchmark).value_or(target.benchmark);
    if (!cell(Column::test).empty()) {
      if (progress.cases == target.cases.size()) {
        target.cases.emplace_back();
      }
      read_case(target.cases[progress.cases++]);
    } else if (!cell(Column::status).empty()) {
      Case own;
      read_case(own);
      target.stated_status = own.status;
      target.message = std::move(own.message);
      target.seconds = own.seconds;
      target.cached = own.cached;
    }
  }

  // `record` may be a spare one, so every field that a history has is written.
  void read_case(Case& record) {
    record.name = name(Column::test);
    record.message = cell(Column::message);
    record.seconds = number(Column::seconds);
    record.shard = whole_number(Column::shard);
    record.status = status();
    record.cached = flag(Column::cached).value_or(false);
  }

  std::string name_;
  Limits limits_;
  TextDecoder decoder_;
  std::string text_;
  HistoryHeader header_;
  CsvReader rows_;
  std::vector<Listed> runs_;
  size_t next_ = 0;
  bool has_warned_ = false;
  bool has_spoilt_name_ = false;

  // The run being read.
  Run run_;
  std::map<std::pair<std::string, std::string>, size_t> targets_;
  std::vector<Progress> progress_;  // for each of its targets
  std::vector<Target> spare_;
  size_t last_target_ = 0;
};

bool is_history_csv(const std::filesystem::path& file) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) {
    return false;
  }
  std::string head(8192, '\0');
  std::ifstream input(file, std::ios::binary);
  head.resize(input.read(head.data(), static_cast<std::streamsize>(head.size())).gcount());
  try {
    return equals_ignoring_case(file.extension().string(), ".csv") || find_history_header(decode_text(std::move(head)));
  } catch (const InputError&) {
    return true;  // it has the header, and reading it will say what is wrong with that
  }
}

HistoryCsv::HistoryCsv(const std::filesystem::path& file, const Limits& limits)
    : HistoryCsv(read_file(file == "-" ? "/dev/stdin" : file, limits.unpacked_size),
                 file == "-" ? "standard input" : file.string(), limits) {}

HistoryCsv::HistoryCsv(std::string bytes, std::string name, const Limits& limits)
    : reader_(std::make_unique<Reader>(std::move(bytes), std::move(name), limits)) {}

HistoryCsv::~HistoryCsv() = default;

void HistoryCsv::rewind() { reader_->rewind(); }
size_t HistoryCsv::size() const { return reader_->size(); }
std::optional<Run> HistoryCsv::next(std::vector<Target> spare) { return reader_->next(std::move(spare)); }

}  // namespace regressbot::formats
