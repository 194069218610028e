#include "core/model/results.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"

namespace regressbot {

Elapsed::Elapsed(std::optional<double> seconds) {
  if (!seconds || !std::isfinite(*seconds) || *seconds < 0) {
    return;
  }
  constexpr double most_digits = 9'999'999;
  const auto digits_at = [&](uint32_t scale) {
    return static_cast<uint32_t>(std::rint(std::min(*seconds * powers_of_ten[scale], most_digits)));
  };
  uint32_t scale = 3;
  if (digits_at(scale) / powers_of_ten[scale] != *seconds) {
    scale = 0;
    while (scale + 1 < powers_of_ten.size() && *seconds * powers_of_ten[scale + 1] < most_digits + 0.5) {
      ++scale;
    }
  }
  uint32_t digits = digits_at(scale);
  for (; scale > 3 && digits % 10 == 0; --scale) {
    digits /= 10;
  }
  bits_ = present_bit | scale << scale_shift | digits;
}

Elapsed Elapsed::from_bits(uint32_t bits) {
  Elapsed elapsed;
  elapsed.bits_ = bits;
  return elapsed;
}

uint16_t pack_shard(std::optional<int> shard) {
  return static_cast<uint16_t>(shard == 0 ? UINT16_MAX : std::clamp(shard.value_or(0), 0, UINT16_MAX - 1));
}

std::optional<int> unpack_shard(uint16_t packed) {
  return packed == 0 ? std::nullopt : std::optional<int>(packed == UINT16_MAX ? 0 : packed);
}

Result find_result(std::span<const Result> results, TestId test) {
  if (results.empty() || test < results.front().test) {
    return {};
  }
  // Ids are mostly without gaps, so the result is at this index or a little before it.
  const size_t latest = std::min<size_t>(test - results.front().test, results.size() - 1);
  if (results[latest].test == test) {
    return results[latest];
  }
  const auto found = std::ranges::lower_bound(results.first(latest), test, {}, &Result::test);
  return found->test == test ? *found : Result{};
}

std::string_view find_note(std::span<const Note> notes, TestId test) {
  const auto found = std::ranges::lower_bound(notes, test, {}, &Note::test);
  return found != notes.end() && found->test == test ? std::string_view(found->text) : std::string_view();
}

std::string TestLocation::pack() const {
  if (file.empty() && runner == Runner::unknown) {
    return "";
  }
  std::string note = file + ":" + (line ? std::to_string(*line) : "");
  return runner == Runner::unknown ? note : note.append(" ").append(to_string(runner));
}

TestLocation TestLocation::unpack(std::string_view note) {
  const size_t colon = note.rfind(':');
  if (colon == std::string_view::npos) {
    return {};
  }
  const std::vector<std::string_view> rest = split(note.substr(colon + 1), ' ');
  return {std::string(note.substr(0, colon)), parse_integer(rest.front()), parse_runner(rest.back())};
}

bool is_inherited(const RunResults& run) {
  return std::ranges::any_of(run.results, [](const Result& result) { return result.is_inherited; });
}

char letter_of(const Result& result) {
  constexpr std::string_view by_status = "?PFSR";
  return result.is_present() ? by_status.at(static_cast<size_t>(result.status)) : '-';
}

}  // namespace regressbot
