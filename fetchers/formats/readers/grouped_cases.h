#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/model/report.h"

// For services that put the cases of several suites or files into one target.
namespace regressbot::formats {

struct GroupedCase {
  Case* record = nullptr;
  std::string_view group;  // its suite or file
  int64_t round = 0;       // differs between executions of the target, whose groups may be named differently
};

// Puts the group before each name that two groups have in one round, and notes the former name.
void qualify_shared_names(std::span<const GroupedCase> cases);

// A group's name as it is kept for each of its cases: the same in every run, and short.
std::string kept_group_name(std::string name);

}  // namespace regressbot::formats
