#pragma once

#include <string>
#include <vector>

#include "fetchers/formats/report_builder.h"
#include "fetchers/formats/scan/html.h"

namespace regressbot::formats {

// A report of pytest-html. From version 4 its results are JSON in an attribute, from which a script draws the table.
// Before that there is only the table.
class PytestHtml final : public HtmlHandler {
 public:
  // One phase of one try of a test.
  struct Row {
    std::string result;
    std::string id;  // "tests/test_cart.py::test_adds::setup"
    std::string duration;
    std::string log;
  };

  explicit PytestHtml(const ReadOptions& options) : options_(options) {}

  void open(const Element& element) override;
  void close(std::string_view name) override;
  void text(std::string_view text) override;

  bool is_recognised() const;
  void add_results(ReportBuilder& builder);

 private:
  void add_row(Row row);
  void read_json(ReportBuilder& builder);

  const ReadOptions& options_;
  std::string json_;
  std::vector<Row> rows_;
  std::string Row::* field_ = nullptr;  // where text goes, until the element at `field_depth_` closes
  size_t field_depth_ = 0;
  size_t depth_ = 0;
  bool has_results_table_ = false;
  bool is_still_running_ = false;
};

}  // namespace regressbot::formats
