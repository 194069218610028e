#include "rules/observe/memory.h"

#include <algorithm>
#include <bit>
#include <bitset>
#include <cmath>

#include "config/rulebook.h"
#include "core/bytes.h"
#include "rules/numbers/levels.h"
#include "rules/numbers/streaks.h"

namespace regressbot::rules {
namespace {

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
  return std::min(static_cast<int>(std::ceil(std::log(tolerated_chance) / std::log(rate()))), longest_fluke);
}

bool TimeLevel::has_risen() const { return excess >= suspect_excess; }

float TimeLevel::scale() const { return noise > 0 ? noise : static_cast<float>(least_noise); }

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
  const float allowance = std::clamp(least_rise / (2 * scale()), least_allowance, far_in_scales / 2);
  const float most_excess = suspect_excess + allowance * longest_suspicion;
  excess = std::clamp(excess + scaled - allowance, 0.0F, most_excess);
  const int direction = static_cast<int>(scaled / far_in_scales);
  // A dip that was too short to move the level may have been long enough to resolve a slow-down, which is now back.
  if (far_streak == 1 - far_values_to_jump && direction >= 0) {
    excess = most_excess;
  }
  far_streak = static_cast<int8_t>(direction * far_streak > 0 ? far_streak + direction : direction);
  // A step is taken at once. While the level crept up to it, the test would make every machine look slow.
  if (std::abs(far_streak) >= far_values_to_jump) {
    level = value;
    excess = far_streak > 0 ? most_excess : 0;
    far_streak = 0;
  } else {
    level += gain * pull(distance) * scale();
  }
  noise =
      std::max(noise + gain * (std::abs(scaled) * scale() - noise), static_cast<float>(least_noise_for(least_rise)));
  lowest = count <= level_span / 2 ? level : std::min(level, lowest + (level - lowest) / lowest_span);
}

bool TestState::may_yet_be_missed() const {
  return absent > 0 && absent <= config::longest_confirm && absences.chances > 1;
}

bool TestState::is_young() const { return failures.chances < verdicts_to_be_steady; }

int TestState::flips_within(int verdicts) const {
  return std::popcount(verdicts >= 64 ? flips : flips & ((uint64_t{1} << verdicts) - 1));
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
