#pragma once

#include <vector>

#include "core/model/report.h"

namespace regressbot::formats {

// One report of the files or artifacts of a run. Many runners write a page or their own JSON beside their JUnit XML,
// under other names for the same tests, so these are left out:
// - an HTML table, if there is any other kind of report;
// - a table that lists only classes, if another lists tests;
// - a report of Jest, Playwright or pytest-html, if most of its tests are in the other kinds of report.
Report join_without_copies(std::vector<Report> reports);

}  // namespace regressbot::formats
