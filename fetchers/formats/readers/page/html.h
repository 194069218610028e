#pragma once

#include <string>

#include "fetchers/formats/readers/page/builder.h"
#include "fetchers/formats/scan/text_stream.h"

namespace regressbot::formats {

struct HtmlFacts {
  std::string title;
  bool asks_for_password = false;
  bool has_script = false;
  bool is_cut_off = false;
};

// Gives `builder` the lines that a browser would show, with the rows of tables and ARIA grids as cells.
HtmlFacts read_html_lines(TextStream& text, const ReadOptions& options, PageBuilder& builder);

}  // namespace regressbot::formats
