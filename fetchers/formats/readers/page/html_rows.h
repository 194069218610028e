#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fetchers/formats/readers/page/html.h"
#include "fetchers/formats/readers/page/html_columns.h"
#include "fetchers/formats/report_builder.h"

namespace regressbot::formats {

// A row about a test, a class or a package, with its cells as written.
struct ResultRow {
  enum class Kind { package_counts, counts, test };  // from the least detailed

  Kind kind = Kind::test;
  std::string name;
  std::string status;
  std::string time;
  double units_per_second = 1;  // of a time that is a bare number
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

  bool holds_results(size_t table) const;

  // Whether a table of tests has a column for their target or variant.
  bool has_groups() const { return has_groups_; }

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

  struct Table {
    size_t number = 0;
    size_t depth = 0;
    HtmlColumns columns;
    std::optional<size_t> last_row;  // its place in `rows_`
    std::vector<Spanning> spanning;  // by column, the cells of earlier rows that reach down
  };

  static HtmlLine spread(const HtmlLine& line, std::vector<Spanning>& spanning);
  Table& start_table(const HtmlLine& line, HtmlColumns columns);
  Table* table_of(const HtmlLine& line);
  void add_table_row(const HtmlLine& line);
  void add_note(const HtmlLine& line, const Table& table);

  const ReadOptions& options_;
  std::vector<ResultRow> rows_;
  std::vector<Table> tables_;  // the latest with a header, and those that may be around it
  bool has_groups_ = false;
  std::string heading_;
  std::string first_heading_;
  std::map<std::string, std::string> texts_;  // by heading
  std::optional<ShownRows> shown_;
};

}  // namespace regressbot::formats
