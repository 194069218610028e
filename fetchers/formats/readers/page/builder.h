#pragma once

#include <optional>
#include <span>
#include <string>

#include "fetchers/formats/readers/page/table.h"
#include "fetchers/formats/report_builder.h"

namespace regressbot::formats {

// Makes a target of each result page in a file, from its lines.
class PageBuilder {
 public:
  explicit PageBuilder(ReportBuilder& builder) : builder_(builder) {}

  void add_line(std::span<const std::string> cells);
  void finish();

  // Whether anything so far shows that this is a result page.
  bool has_seen_page() const { return has_seen_page_; }

  // Whether it has had a first or last line that names its target.
  bool has_named_target() const { return has_named_target_; }

 private:
  struct PageSoFar {
    Target target;
    std::string title;  // the short label in the first line
    bool title_has_hash = false;
    bool has_label_line = false;  // the last line, with the full label and the status
    bool has_product_line = false;
    bool has_ended = false;  // a row now would be another page's
  };

  void add_row(const PageRow& row);
  void add_text(const std::string& line);
  bool read_title(const std::string& line);
  bool read_label(const std::string& line);
  void take_changes();

  ReportBuilder& builder_;
  PageTable table_;
  PageSoFar page_;
  std::string previous_text_;
  bool has_seen_page_ = false;
  bool has_named_target_ = false;
};

}  // namespace regressbot::formats
