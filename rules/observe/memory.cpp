#include "rules/observe/memory.h"

#include <algorithm>
#include <bit>
#include <bitset>
#include <cmath>

#include "core/bytes.h"

namespace regressbot::rules {
namespace {

// A streak is believed once flukes would give it less than once in 50,000 runs of a test: about once a week for a
// hundred flaky tests that run hourly, and far less often for the rest.
constexpr double tolerated_chance = 2e-5;
constexpr int longest_streak_needed = 12;
constexpr int clean_runs_assumed = 10;  // so that one early fluke is not taken for a habit

constexpr float least_noise = 0.02F;
constexpr float first_noise = 0.1F;
constexpr float far_in_scales = 4;
constexpr int far_values_to_jump = 4;
constexpr int level_span = 16;  // values that the level and the noise average over
constexpr int lowest_span = 300;
constexpr float suspect_excess = 4;
constexpr float longest_suspicion = 20;  // values, once the level has caught up

template <typename Value>
void write_map(ByteWriter& writer, const std::map<TestId, Value>& map) {
  writer.number(map.size());
  for (const auto& [id, value] : map) {
    writer.number(id);
    writer.number(std::bit_cast<uint32_t>(value));
  }
}

template <typename Value>
void read_map(ByteReader& reader, const Catalog& catalog, std::map<TestId, Value>& map) {
  for (uint64_t left = reader.number(); left > 0; --left) {
    const auto id = static_cast<TestId>(reader.number());
    const auto value = std::bit_cast<Value>(static_cast<uint32_t>(reader.number()));
    if (catalog.contains(id)) {
      map.emplace_hint(map.end(), id, value);
    }
  }
}

}  // namespace

void FlakeCounts::add_chance() {
  if (chances == UINT8_MAX) {
    chances /= 2;
    flukes /= 2;
  }
  ++chances;
}

void FlakeCounts::add_flukes(int count) { flukes = static_cast<uint8_t>(std::min<int>(flukes + count, chances)); }

double FlakeCounts::rate() const { return flukes / static_cast<double>(chances + clean_runs_assumed); }

int FlakeCounts::streak_needed() const {
  if (flukes == 0) {
    return 1;
  }
  return std::min(static_cast<int>(std::ceil(std::log(tolerated_chance) / std::log(rate()))), longest_streak_needed);
}

bool TimeLevel::has_risen() const { return excess >= suspect_excess; }

float TimeLevel::scale() const { return std::max(noise, least_noise); }

float TimeLevel::pull(float distance) const {
  const float scaled = distance / scale();
  return std::abs(scaled) > far_in_scales ? 0 : std::clamp(scaled, -1.0F, 1.0F);
}

void TimeLevel::add(float value, float least_rise) {
  if (count == 0) {
    *this = {.level = value, .noise = first_noise, .lowest = value, .count = 1};
    return;
  }
  count = static_cast<uint16_t>(std::min<int>(count + 1, UINT16_MAX));
  const float distance = value - level;
  const float scaled = std::clamp(distance / scale(), -far_in_scales, far_in_scales);
  const float gain = 1.0F / static_cast<float>(std::min<int>(count, level_span));
  const float allowance = std::clamp(least_rise / (2 * scale()), 0.5F, far_in_scales / 2);
  const float most_excess = suspect_excess + allowance * longest_suspicion;
  excess = std::clamp(excess + scaled - allowance, 0.0F, most_excess);
  const int direction = static_cast<int>(scaled / far_in_scales);
  far_streak = static_cast<int8_t>(direction * far_streak > 0 ? far_streak + direction : direction);
  // Jumping keeps a step out of the pace. Creeping up to it would move the whole group's levels the other way.
  if (std::abs(far_streak) >= far_values_to_jump) {
    level = value;
    excess = far_streak > 0 ? most_excess : 0;
    far_streak = 0;
  } else {
    level += gain * pull(distance) * scale();
  }
  noise = std::max(noise + gain * (std::abs(scaled) * scale() - noise), least_noise);
  lowest = count <= level_span / 2 ? level : std::min(level, lowest + (level - lowest) / lowest_span);
}

int TestState::flips_within(int verdicts) const {
  return std::popcount(verdicts >= 64 ? flips : flips & ((uint64_t{1} << verdicts) - 1));
}

int StreakCounts::streak_needed() const {
  const auto [one, two, more] = ended_after;
  // One streak of two is as likely a break that was fixed quickly, so it takes a second to count.
  if (two > 1 && two > 0.25F * (two + more)) {
    return 3;
  }
  return one > 0.25F ? 2 : 1;  // as the counts fade, one fluke is remembered for 280 runs
}

std::string Memory::save() const {
  ByteWriter writer;
  writer.raw(std::span(&totals, 1));
  write_map(writer, former_ids);
  write_map(writer, set_up_costs);
  // Most tests are quick and always pass, so their states are alike. Each page lists which of its states differ from
  // the one before, and then only those.
  std::vector<TestState> differing;
  tests.for_each_page([&](TestId first, const IdMap<TestState>::Page& page) {
    std::bitset<IdMap<TestState>::page_size> differs;
    differing.clear();
    for (size_t i = 0; i < page.size(); ++i) {
      if (i == 0 || page[i] != page[i - 1]) {
        differs.set(i);
        differing.push_back(page[i]);
      }
    }
    writer.number(first);
    writer.number(differs.to_ullong());
    writer.raw(std::span<const TestState>(differing));
  });
  return writer.take();
}

Memory Memory::load(std::string_view bytes, const Catalog& catalog) {
  ByteReader reader(bytes);
  Memory memory{.totals = reader.raw<Totals>().at(0)};
  read_map(reader, catalog, memory.former_ids);
  std::erase_if(memory.former_ids, [&](const auto& entry) { return !catalog.contains(entry.second); });
  read_map(reader, catalog, memory.set_up_costs);
  while (!reader.at_end()) {
    const auto first = static_cast<TestId>(reader.number());
    const std::bitset<IdMap<TestState>::page_size> differs(reader.number());
    const std::vector<TestState> differing = reader.raw<TestState>();
    size_t used = 0;
    for (TestId i = 0; i < differs.size(); ++i) {
      used += differs[i] ? 1 : 0;
      if (catalog.contains(first + i)) {
        memory.tests[first + i] = differing.at(used - 1);
      }
    }
  }
  return memory;
}

}  // namespace regressbot::rules
