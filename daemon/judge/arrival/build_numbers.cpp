#include "daemon/judge/arrival/build_numbers.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "core/text.h"

namespace regressbot::daemon {
namespace {

// Builds this near the newest can well have been running at the same time as it.
constexpr int64_t builds_at_once = 10;

// A counter that is set back into a gap looks like a row of late builds, and would stay late until it had caught up.
// So consecutive numbers from further back than this count as late only a few times in a row.
constexpr int64_t furthest_plain_delay = 30;
constexpr size_t most_late_from_further_back = 5;

// Ids that a CI counts over all its projects leap by millions. One that is lower by under this share is no new count.
constexpr int64_t share_of_a_small_step = 100;

// An id of three numbers that starts with one up to this may be a date with the day or the month first.
constexpr int64_t last_day_of_a_month = 31;

constexpr char restart_mark = '~';

struct NumberedId {
  std::string shape;  // with "#" for each number
  std::vector<int64_t> numbers;
};

NumberedId numbers_in(std::string_view id) {
  NumberedId parsed;
  id = id.substr(0, id.rfind(restart_mark));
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
  const bool is_last_number = in_own + 1 == own.numbers.end();
  if (!is_last_number && own.numbers.size() >= 3 && own.numbers.front() <= last_day_of_a_month) {
    return std::nullopt;
  }
  return Difference{*in_own, *in_other, is_last_number};
}

}  // namespace

bool is_numbered(std::string_view id) {
  constexpr size_t shortest_hash = 7;
  const bool is_hash = id.size() >= shortest_hash && id.find_first_not_of("0123456789abcdef-") == std::string::npos &&
                       id.find_first_of("abcdef") != std::string::npos;
  return !is_hash && !numbers_in(id).numbers.empty();
}

std::optional<int64_t> build_number_of(std::string_view id) {
  return is_numbered(id) ? std::optional(numbers_in(id).numbers.back()) : std::nullopt;
}

std::string id_after_restart(std::string_view id, int64_t restarts) {
  return std::string(id) + restart_mark + std::to_string(restarts + 1);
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
  const Difference to_newest = *difference_of(id, recent.front());
  const Difference to_next = *difference_of(id, recent[later - 1]);
  const int64_t step = to_next.other - to_next.own;
  if (later == recent.size() || !is_behind(recent[later], id)) {
    return to_newest.is_within(builds_at_once) || step <= to_next.own / share_of_a_small_step ? later : 0;
  }
  // It lies between two builds. A new count does too, if an old one began as low: but then the next is twice as high.
  const bool fills_a_gap = step - builds_at_once <= to_next.own;
  const bool looks_set_back = !to_newest.is_within(furthest_plain_delay) &&
                              late_in_a_row >= most_late_from_further_back &&
                              difference_of(recent[later], id)->is_within(builds_at_once);
  return to_newest.is_within(builds_at_once) || (fills_a_gap && !looks_set_back) ? later : 0;
}

}  // namespace regressbot::daemon
