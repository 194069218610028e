#include "core/model/catalog.h"

#include <bit>

#include "core/crypto.h"

namespace regressbot {

Catalog::Catalog(std::vector<TestId> parents, std::vector<uint64_t> hashes, NameLoader load_names)
    : parents_(std::move(parents)),
      hashes_(std::move(hashes)),
      load_names_(std::move(load_names)),
      names_((parents_.size() + ids_per_block - 1) / ids_per_block) {}

TestId Catalog::find_hash(uint64_t hash) const {
  if (likely_next_ < size() && hashes_[likely_next_] == hash) {
    return likely_next_++;
  }
  if (slots_.size() < 2 * hashes_.size() + 2) {
    slots_.assign(std::bit_ceil(3 * hashes_.size() + 2), no_test);
    indexed_ = 0;
  }
  const auto slot_for = [&](uint64_t wanted) -> TestId& {
    size_t at = wanted & (slots_.size() - 1);
    while (slots_[at] != no_test && hashes_[slots_[at]] != wanted) {
      at = (at + 1) & (slots_.size() - 1);
    }
    return slots_[at];
  };
  for (; indexed_ < size(); ++indexed_) {
    slot_for(hashes_[indexed_]) = indexed_;
  }
  const TestId found = slot_for(hash);
  likely_next_ = found == no_test ? likely_next_ : found + 1;
  return found;
}

TestId Catalog::find(TestId parent, std::string_view name) const { return find_hash(stable_hash(name, parent)); }

TestId Catalog::find(const Subject& subject) const {
  TestId id = find(no_test, subject.variant);
  for (const std::optional<std::string>& name : {subject.target, subject.test}) {
    id = id != no_test && name ? find(id, *name) : id;
  }
  return id;
}

TestId Catalog::find_or_add(TestId parent, std::string_view name) {
  const uint64_t hash = stable_hash(name, parent);
  if (const TestId found = find_hash(hash); found != no_test) {
    return found;
  }
  const TestId id = size();
  if (id % ids_per_block == 0) {
    names_.emplace_back();
  } else {
    names_in(block_of(id));
  }
  names_.back().emplace_back(name);
  parents_.push_back(parent);
  hashes_.push_back(hash);
  return id;
}

const std::vector<std::string>& Catalog::names_in(uint32_t block) const {
  if (names_[block].empty()) {
    names_[block] = load_names_(block);
  }
  return names_[block];
}

Subject Catalog::subject_of(TestId id) const {
  const Level level = level_of(id);
  return {.variant = name_of(variant_of(id)),
          .target = level == Level::variant ? std::nullopt : std::optional(name_of(target_of(id))),
          .test = level == Level::test ? std::optional(name_of(id)) : std::nullopt};
}

}  // namespace regressbot
