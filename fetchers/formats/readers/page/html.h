#pragma once

#include <functional>
#include <string>
#include <vector>

#include "fetchers/formats/scan/html.h"

namespace regressbot::formats {

// What a cell has beside its text.
struct CellMarkup {
  std::string looks;   // the classes and pictures of the cell and all in it, which may be all that shows a status
  std::string anchor;  // the name of the first anchor in it
  size_t columns = 1;
  size_t rows = 1;
  bool is_header = false;
};

// A line as a browser shows it: a table's row, or text in one cell.
struct HtmlLine {
  enum class Kind { text, heading, subheading, row };

  Kind kind = Kind::text;
  std::vector<std::string> cells;
  std::vector<CellMarkup> markup;  // of each cell of a row
  size_t table = 0;                // of a row: tables are numbered as they open
  size_t depth = 0;                // of a row: how many tables it is in
  bool is_hidden = false;          // a row or subheading in a closed tab, or behind a filter
};

struct HtmlFacts {
  std::string title;
  bool asks_for_password = false;
  bool has_script = false;
  bool is_cut_off = false;
  bool ends_in_section = false;  // so it may be cut off between two tables
};

// Gives `take` the lines of a page, with the rows of tables and ARIA grids as cells. `also` sees the page as it is
// written. A row of a table that `holds_results` comes whole, after the rows of any table in it. Other tables may lay
// out the page, so their rows end where a table begins.
HtmlFacts read_html_lines(TextStream& text, const ReadOptions& options,
                          const std::function<void(const HtmlLine&)>& take,
                          const std::function<bool(size_t table)>& holds_results, HtmlHandler& also);

}  // namespace regressbot::formats
