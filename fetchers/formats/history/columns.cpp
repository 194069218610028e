#include "fetchers/formats/history/columns.h"

#include <algorithm>
#include <cstdint>

#include <fmt/core.h>

#include "core/errors.h"
#include "core/text.h"
#include "fetchers/formats/history/csv.h"
#include "fetchers/formats/spaces.h"

namespace regressbot::formats {
namespace {

constexpr int most_rows_above_header = 20;

std::optional<HistoryHeader> header_of(const CsvReader& row, char separator) {
  HistoryHeader header{.separator = separator, .width = row.cells().size(), .end = row.position()};
  header.places.fill(SIZE_MAX);
  std::string repeated;
  for (size_t place = 0; place < header.width; ++place) {
    const std::string name = replace_all(to_lower(plain_cell(row.cells()[place])), " ", "_");
    if (const auto* known = std::ranges::find(column_names, name); known != column_names.end()) {
      size_t& slot = header.places[known - column_names.begin()];
      if (slot != SIZE_MAX) {
        repeated = name;
      }
      slot = place;
    }
  }
  const auto has = [&](Column column) { return header.places[static_cast<size_t>(column)] != SIZE_MAX; };
  if (!has(Column::run) || !has(Column::test) || !has(Column::status)) {
    return std::nullopt;
  }
  if (!repeated.empty()) {
    throw InputError(fmt::format("the header has two columns named '{}'", repeated));
  }
  return header;
}

// `line` is the one that starts at `start` in `text`.
std::optional<HistoryHeader> header_on_line(std::string_view text, size_t start, std::string_view line) {
  if (std::ranges::count(line, '"') % 2 != 0 || !contains(to_lower(line), "status")) {
    return std::nullopt;
  }
  for (const char separator : {',', ';', '\t', '|'}) {
    CsvReader reader(text, separator);
    reader.seek(start);
    if (contains(line, {&separator, 1}) && reader.next()) {
      if (std::optional<HistoryHeader> header = header_of(reader, separator)) {
        return header;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<HistoryHeader> find_history_header(std::string_view text) {
  // Line by line, so that a stray quote in a title cannot swallow the header.
  size_t start = 0;
  for (int row = 0; row < 2 * most_rows_above_header && start < text.size(); ++row) {
    const size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    const std::string_view line = text.substr(start, end - start);
    if (std::optional<HistoryHeader> header = header_on_line(text, start, line)) {
      return header;
    }
    start = end + 1;
  }
  return std::nullopt;
}

}  // namespace regressbot::formats
