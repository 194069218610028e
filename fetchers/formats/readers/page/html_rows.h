#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fetchers/formats/readers/page/html.h"
#include "fetchers/formats/readers/page/html_columns.h"

namespace regressbot::formats {

// A row about a test, a class or a package, with its cells as written.
struct ResultRow {
  enum class Kind { package_counts, counts, test };  // from the least detailed

  Kind kind = Kind::test;
  std::string name;
  std::string status;
  std::string time;
  TimeUnit time_unit = TimeUnit::seconds;
  std::string message;
  std::string variant;
  std::string group;    // from a column of its own
  std::string heading;  // the nearest above it
  size_t table = 0;
  uint64_t digest = 0;  // of all its cells
};

// Picks the rows with results out of the tables of any HTML page.
class HtmlRows {
 public:
  explicit HtmlRows(const ReadOptions& options) : options_(options) {}

  void add_line(const HtmlLine& line);

  std::vector<ResultRow>& rows() { return rows_; }
  const std::string& first_heading() const { return first_heading_; }
  const std::optional<ShownRows>& shown() const { return shown_; }

  // Gradle shows a test's error apart from the table, under the test's name.
  std::string text_under(const std::string& heading) const;

 private:
  struct Spanning {
    std::string text;
    size_t rows_left = 0;
  };

  HtmlLine spread(const HtmlLine& line);
  void add_table_row(const HtmlLine& line);
  std::optional<ResultRow> read_row(const HtmlLine& line) const;
  void add_note(const HtmlLine& line);

  const ReadOptions& options_;
  std::vector<ResultRow> rows_;
  std::optional<HtmlColumns> columns_;
  size_t table_ = 0;  // the one that `columns_` describes
  bool table_has_rows_ = false;
  std::vector<Spanning> spanning_;  // by column, the cells of earlier rows that reach down
  std::string heading_;
  std::string first_heading_;
  std::map<std::string, std::string> texts_;  // by heading
  std::optional<ShownRows> shown_;
};

}  // namespace regressbot::formats
