#pragma once

#include <string>

#include "fetchers/formats/readers/page/html_rows.h"
#include "fetchers/formats/report_builder.h"

namespace regressbot::formats {

// Makes targets of the rows of an HTML page's tables. False if no row has a status that we know.
bool add_html_targets(HtmlRows& page, const std::string& title, ReportBuilder& builder);

}  // namespace regressbot::formats
