#include "core/model/catalog.h"

#include <bit>

#include <xxhash.h>

namespace regressbot {

NameKey NameKey::of(TestId parent, std::string_view name) {
  const XXH128_hash_t digest = XXH3_128bits(name.data(), name.size());
  return {.hash = digest.low64, .more_hash = static_cast<uint32_t>(digest.high64), .parent = parent};
}

std::string_view NameBlock::operator[](size_t index) const {
  const uint32_t start = index == 0 ? 0 : ends_.at(index - 1);
  return std::string_view(bytes_).substr(start, ends_.at(index) - start);
}

void NameBlock::add(std::string_view name) {
  bytes_ += name;
  ends_.push_back(static_cast<uint32_t>(bytes_.size()));
  if (ends_.size() == ids_per_block) {
    bytes_.shrink_to_fit();
  }
}

void Catalog::restore(TestId id, const NameKey& key) {
  keys_[id] = key;
  ids_.push_back(id);
}

TestId Catalog::find_key(const NameKey& key) const {
  if (keys_[likely_next_] == key) {
    return likely_next_++;
  }
  if (key.parent == no_test && keys_[0] == key) {
    return 0;  // most sources have one variant, which is looked up again for each target
  }
  if (slots_.size() < 2 * ids_.size() + 2) {
    slots_.assign(std::bit_ceil(2 * ids_.size() + 2), no_test);
    indexed_ = 0;
  }
  const auto slot_for = [&](const NameKey& wanted) -> TestId& {
    constexpr uint64_t odd_multiplier = 0x9E3779B97F4A7C15;  // spreads namesakes in different targets
    size_t at = (wanted.hash + wanted.parent * odd_multiplier) & (slots_.size() - 1);
    while (slots_[at] != no_test && keys_[slots_[at]] != wanted) {
      at = (at + 1) & (slots_.size() - 1);
    }
    return slots_[at];
  };
  for (; indexed_ < ids_.size(); ++indexed_) {
    slot_for(keys_[ids_[indexed_]]) = ids_[indexed_];
  }
  const TestId found = slot_for(key);
  likely_next_ = found == no_test ? likely_next_ : found + 1;
  return found;
}

TestId Catalog::find(TestId parent, std::string_view name) const { return find_key(NameKey::of(parent, name)); }

TestId Catalog::find(const Subject& subject) const {
  TestId id = find(no_test, subject.variant);
  for (const std::optional<std::string>& name : {subject.target, subject.test}) {
    id = id != no_test && name ? find(id, *name) : id;
  }
  return id;
}

TestId Catalog::find_or_add(const NameKey& key, std::string_view name) {
  if (const TestId found = find_key(key); found != no_test) {
    return found;
  }
  const TestId id = next_id();
  (id % ids_per_block == 0 ? names_[block_of(id)] : names_in(block_of(id))).add(name);
  restore(id, key);
  return id;
}

NameBlock& Catalog::names_in(uint32_t block) const {
  const auto known = names_.find(block);
  return known != names_.end() ? known->second : names_[block] = load_names_(block);
}

Subject Catalog::subject_of(TestId id) const {
  const Level level = level_of(id);
  return {.variant = std::string(name_of(variant_of(id))),
          .target = level == Level::variant ? std::nullopt : std::optional<std::string>(name_of(target_of(id))),
          .test = level == Level::test ? std::optional<std::string>(name_of(id)) : std::nullopt};
}

}  // namespace regressbot
