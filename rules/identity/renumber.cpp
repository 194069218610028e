#include "rules/identity/renumber.h"

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "rules/identity/repeats.h"

namespace regressbot::rules {
namespace {

// The source's most particular variant that is made of the target's own and of its places. A matrix of which one job
// reports has no second folder to show that the first is an environment.
TestId known_variant(std::string_view own, const std::vector<std::string>& places, std::span<const TestId> variants,
                     const Catalog& catalog) {
  const std::vector<std::string_view> own_parts = own.empty() ? std::vector<std::string_view>() : split(own, '/');
  TestId best = no_test;
  size_t most_parts = own_parts.size();
  for (const TestId variant : variants) {
    const std::vector<std::string_view> parts = split(catalog.name_of(variant), '/');
    const auto is_part = [&](std::string_view part) { return std::ranges::count(parts, part) > 0; };
    const auto is_here = [&](std::string_view part) {
      return !part.empty() && std::ranges::count(own_parts, part) + std::ranges::count(places, part) > 0;
    };
    if (parts.size() > most_parts && std::ranges::all_of(parts, is_here) && std::ranges::all_of(own_parts, is_part)) {
      best = variant;
      most_parts = parts.size();
    }
  }
  return best;
}

class Renumbering {
 public:
  Renumbering(IndexedRun& run, const Catalog& from, Catalog& to)
      : run_(run), from_(from), to_(to), first_new_(to.next_id()) {
    if (!run.origins.empty() || !run.silent_files.empty()) {
      std::ranges::copy_if(to.ids(), std::back_inserter(variants_),
                           [&](TestId id) { return to.parent_of(id) == no_test; });
    }
  }

  void settle_variants(Purpose purpose) {
    for (const auto& [target, origin] : run_.origins) {
      const std::string_view own = from_.name_of(from_.parent_of(target));
      const TestId former = former_target(target);
      const bool is_known = std::ranges::binary_search(variants_, to_.find(no_test, own));
      const bool lacks_history = to_.find(from_.subject_of(target)) == no_test;
      if (const TestId known = known_variant(own, origin.places, variants_, to_); known != no_test) {
        parents_[target] = known;
      } else if ((origin.is_guessed && !is_known && !variants_.empty()) ||
                 (purpose == Purpose::compare && lacks_history && former != no_test)) {
        to_.find_or_add(no_test, own);
        parents_[target] = to_.find_or_add(no_test, from_.name_of(origin.former_variant));
      }
    }
  }

  void give_ids() {
    const std::map<TestId, TestId> former_names = take_former_names();
    // A target comes before its tests, so only a variant, which has no result, can be a parent without a new id.
    for (Result& result : run_.results.results) {
      const TestId id = result.test;
      const TestId parent = from_.parent_of(id);
      const auto settled = parents_.find(id);
      result.test = give_id(id, settled != parents_.end() ? settled->second
                                : new_ids_[parent]        ? *new_ids_[parent]
                                                          : give_id(parent, no_test));
      if (result.test >= first_new_ && first_new_ > 0) {
        const auto former_name = former_names.find(id);
        note_heir(id, former_name == former_names.end() ? id : former_name->second);
      }
    }
    for (const NoteList notes : note_lists) {
      for (Note& note : run_.results.*notes) {
        note.test = *new_ids_[note.test];
      }
    }
    if (!parents_.empty()) {
      // Two of the report's targets may now be one.
      std::ranges::stable_sort(run_.results.results, {}, &Result::test);
      run_.results.results = combine_by_test(run_.results.results, as_repeat);
    }
    put_in_order(run_.results);
  }

  void find_broken_variants() {
    for (auto& [variant, breakage] : std::exchange(run_.breakages, {})) {
      run_.breakages[give_id(variant, no_test)] = std::move(breakage);
    }
    for (const SilentFile& file : run_.silent_files) {
      const TestId variant = known_variant(run_.stated_variant, file.places, variants_, to_);
      const auto is_in_it = [&](const Result& result) { return to_.parent_of(result.test) == variant; };
      if (variant != no_test && std::ranges::none_of(run_.results.results, is_in_it)) {
        run_.breakages.try_emplace(variant, file.cause);
      }
    }
  }

 private:
  TestId give_id(TestId id, TestId new_parent) {
    NameKey key = from_.key_of(id);
    key.parent = new_parent;
    return *(new_ids_[id] = to_.find_or_add(key, from_.name_of(id)));
  }

  // The source's id for the target in its former variant, if it has both.
  TestId former_target(TestId target) const {
    const auto origin = run_.origins.find(target);
    if (origin == run_.origins.end() || origin->second.former_variant == no_test) {
      return no_test;
    }
    return to_.find({.variant = std::string(from_.name_of(origin->second.former_variant)),
                     .target = std::string(from_.name_of(target))});
  }

  std::map<TestId, TestId> take_former_names() {
    std::map<TestId, TestId> names;
    for (const auto& [heir, former] : std::exchange(run_.heirs, {})) {
      names[heir] = former;
    }
    return names;
  }

  void note_heir(TestId id, TestId former_name) {
    const TestId target = from_.target_of(id);
    TestId former = former_target(target);
    if (id != target && (former != no_test || former_name != id)) {
      former = to_.find(former != no_test ? former : *new_ids_[target], from_.name_of(former_name));
    }
    if (former < first_new_) {
      run_.heirs.push_back({*new_ids_[id], former});
    }
  }

  IndexedRun& run_;
  const Catalog& from_;
  Catalog& to_;
  TestId first_new_;
  std::vector<TestId> variants_;      // that the source had before, in order
  std::map<TestId, TestId> parents_;  // of the targets whose variant is not the report's
  IdMap<std::optional<TestId>> new_ids_;
};

}  // namespace

void renumber(IndexedRun& run, const Catalog& from, Catalog& to, Purpose purpose) {
  Renumbering renumbering(run, from, to);
  renumbering.settle_variants(purpose);
  renumbering.give_ids();
  renumbering.find_broken_variants();
  run.origins.clear();
  run.silent_files.clear();
}

}  // namespace regressbot::rules
