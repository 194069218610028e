#include "fetchers/formats/readers/grouped_cases.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <vector>

#include "core/utf8.h"
#include "fetchers/formats/names.h"

namespace regressbot::formats {

void qualify_shared_names(std::span<const GroupedCase> cases) {
  if (std::ranges::all_of(cases, [&](const GroupedCase& each) { return each.group == cases[0].group; })) {
    return;
  }
  const auto name_and_round = [](const GroupedCase& each) { return std::tie(each.record->name, each.round); };
  std::vector<GroupedCase> sorted(cases.begin(), cases.end());
  std::ranges::sort(sorted, {}, name_and_round);
  std::set<std::string> shared;
  for (size_t i = 1; i < sorted.size(); ++i) {
    if (name_and_round(sorted[i]) == name_and_round(sorted[i - 1]) && sorted[i].group != sorted[i - 1].group) {
      shared.insert(sorted[i].record->name);
    }
  }
  for (const GroupedCase& each : cases) {
    if (Case& record = *each.record; !each.group.empty() && shared.contains(record.name)) {
      record.former_name = record.former_name.value_or(record.name);
      record.name = qualified_name(each.group, record.name);
    }
  }
}

std::string kept_group_name(std::string name) {
  constexpr size_t longest_group = 300;
  return shorten(stable_name(std::move(name)), longest_group);
}

}  // namespace regressbot::formats
