#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace regressbot::formats {

// The cells of one test's row on a result page, as written.
struct PageRow {
  std::string status;
  std::string test;
  std::string start_time;
  std::string run_time;
  std::string shard;
};

// The cells of a tab-separated or Markdown line. Any other line is one cell.
std::vector<std::string> cells_of(std::string_view line);

// Tells a result table's rows from the lines around them. Lines come as cells, or as one cell if only spaces are left
// between the columns.
class PageTable {
 public:
  // If this is the table's header, takes the order of the columns from it.
  bool read_header(std::span<const std::string> cells);

  std::optional<PageRow> read_row(std::span<const std::string> cells);

  // Whether the header has a column that only a result page has, unlike many a table of tests in HTML reports.
  bool has_time_columns() const;

 private:
  using Column = std::string PageRow::*;  // null: one that we have no use for

  std::optional<PageRow> read_cells(std::span<const std::string> cells) const;
  std::optional<PageRow> read_spaced(const std::string& line);

  std::vector<Column> columns_;  // empty until there is a header
  bool has_time_columns_ = false;
  std::vector<Column> spaced_columns_;
  std::shared_ptr<const re2::RE2> spaced_row_;
};

}  // namespace regressbot::formats
