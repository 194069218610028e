#include "daemon/judge/build_numbers.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "core/text.h"

namespace regressbot::daemon {
namespace {

// Builds this near the newest can well have been running at the same time as it.
constexpr int64_t builds_at_once = 10;

// A lower number that is really a new count would be late until it had caught up. So the runs from further back than
// `furthest_sure` are believed to be late only a few times in a row.
constexpr int64_t furthest_sure = 30;
constexpr size_t most_doubtful_in_a_row = 5;

struct NumberedId {
  std::string shape;  // with "#" for each number
  std::vector<int64_t> numbers;
};

NumberedId numbers_in(std::string_view id) {
  NumberedId parsed;
  while (!id.empty()) {
    const size_t digits = std::min(id.find_first_not_of("0123456789"), id.size());
    const std::optional<int64_t> number = parse_integer(id.substr(0, digits));
    const size_t length = std::max<size_t>(digits, 1);
    parsed.shape += number ? "#" : id.substr(0, length);
    if (number) {
      parsed.numbers.push_back(*number);
    }
    id.remove_prefix(length);
  }
  return parsed;
}

// The first numbers in which two ids differ.
struct Difference {
  int64_t own = 0;
  int64_t other = 0;
  bool is_last_number = false;

  bool is_behind() const { return own < other; }
  bool is_within(int64_t builds) const { return is_last_number && other - own <= builds; }
};

std::optional<Difference> difference_of(std::string_view own_id, std::string_view other_id) {
  const NumberedId own = numbers_in(own_id);
  const NumberedId other = numbers_in(other_id);
  const auto [in_own, in_other] = std::ranges::mismatch(own.numbers, other.numbers);
  if (own.shape != other.shape || in_own == own.numbers.end() || in_other == other.numbers.end()) {
    return std::nullopt;
  }
  return Difference{*in_own, *in_other, in_own + 1 == own.numbers.end()};
}

}  // namespace

bool is_numbered(std::string_view id) {
  constexpr size_t shortest_hash = 7;
  const bool is_hash = id.size() >= shortest_hash && id.find_first_not_of("0123456789abcdef-") == std::string::npos &&
                       id.find_first_of("abcdef") != std::string::npos;
  return !is_hash && !numbers_in(id).numbers.empty();
}

size_t count_later_builds(std::string_view id, std::span<const std::string> recent, size_t late_in_a_row) {
  const auto is_behind = [](std::string_view own, std::string_view other) {
    const std::optional<Difference> difference = difference_of(own, other);
    return difference && difference->is_behind();
  };
  // Only the latest count matters: the runs at the end whose numbers rise.
  size_t later = 0;
  while (later < recent.size() && is_behind(id, recent[later]) &&
         (later == 0 || is_behind(recent[later], recent[later - 1]))) {
    ++later;
  }
  if (later == 0 || !is_numbered(id)) {
    return 0;
  }
  const Difference from_newest = *difference_of(id, recent.front());
  const Difference from_next = *difference_of(id, recent[later - 1]);
  const bool has_earlier_build = later < recent.size() && is_behind(recent[later], id);
  const bool fills_a_gap = has_earlier_build && from_next.other - from_next.own <= from_next.own + builds_at_once;
  const bool is_believed = from_newest.is_within(furthest_sure) || late_in_a_row < most_doubtful_in_a_row;
  return from_newest.is_within(builds_at_once) || (fills_a_gap && is_believed) ? later : 0;
}

}  // namespace regressbot::daemon
