#pragma once

#include <span>
#include <vector>

#include "core/model/report.h"

namespace regressbot::formats {

// Many runners write a page or their own JSON beside their JUnit XML, under other names for the same tests. This
// empties each report of Jest, Playwright or pytest-html, and each HTML table, whose tests are mostly in a better kind
// of report. One that has a failure stays if the better ones have none.
void empty_copies(std::span<Report> reports);

// One report of the files of a run, without the copies.
Report join_without_copies(std::vector<Report> reports);

}  // namespace regressbot::formats
