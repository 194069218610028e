#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/alert.h"
#include "core/model/results.h"

namespace regressbot {

// Numbers a source's variants, targets and tests in the order in which they first appear. They form a tree: a test's
// parent is its target, and a target's parent its variant. An id never changes, and is higher than its parent's.
//
// Names are found by a 64-bit hash of name and parent, so a run is taken in without loading any name. Among a
// million names, the chance that any two collide is 3 in 100 million.
class Catalog {
 public:
  enum class Level : uint8_t { variant, target, test };

  // Gives the names of one block of ids.
  using NameLoader = std::function<std::vector<std::string>(uint32_t block)>;

  Catalog() = default;
  Catalog(std::vector<TestId> parents, std::vector<uint64_t> hashes, NameLoader load_names);

  TestId size() const { return static_cast<TestId>(parents_.size()); }

  // `parent` is `no_test` for a variant.
  TestId find_or_add(TestId parent, std::string_view name);
  TestId find(TestId parent, std::string_view name) const;  // `no_test` if it is not there
  TestId find(const Subject& subject) const;

  TestId parent_of(TestId id) const { return parents_[id]; }
  Level level_of(TestId id) const {
    const TestId parent = parents_[id];
    return parent == no_test ? Level::variant : parents_[parent] == no_test ? Level::target : Level::test;
  }
  TestId target_of(TestId id) const { return level_of(id) == Level::test ? parents_[id] : id; }
  TestId variant_of(TestId id) const { return parents_[id] == no_test ? id : parents_[target_of(id)]; }

  // Valid until the next `find_or_add`.
  const std::string& name_of(TestId id) const { return names_in(block_of(id))[id % ids_per_block]; }
  Subject subject_of(TestId id) const;

  std::span<const TestId> parents() const { return parents_; }
  std::span<const uint64_t> hashes() const { return hashes_; }
  const std::vector<std::string>& names_in(uint32_t block) const;

 private:
  TestId find_hash(uint64_t hash) const;

  std::vector<TestId> parents_;
  std::vector<uint64_t> hashes_;
  NameLoader load_names_;

  // Filled on demand, so a Catalog is for one thread at a time even when const.
  mutable std::vector<std::vector<std::string>> names_;
  mutable std::vector<TestId> slots_;  // an open hash table of the first `indexed_` ids
  mutable TestId indexed_ = 0;
  mutable TestId likely_next_ = 0;  // reports list their tests in much the same order every time
};

}  // namespace regressbot
