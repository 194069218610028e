#pragma once

#include "core/model/report.h"

namespace regressbot::formats {

// Makes one target of the consecutive result pages of each target ("1 – 25" and "26 – 50 of 50"), given in any order.
// It is complete if they cover every row. Other targets stay as they are.
void join_pages(Report& report);

}  // namespace regressbot::formats
