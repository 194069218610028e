#include "rules/identity/renumber.h"

#include <algorithm>
#include <utility>

#include "core/text.h"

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

// The new parent of each target that takes a known variant.
std::map<TestId, TestId> known_variants(const IndexedRun& run, const Catalog& from, const Catalog& to) {
  std::vector<TestId> variants;
  if (!run.places.empty()) {
    std::ranges::copy_if(to.ids(), std::back_inserter(variants),
                         [&](TestId id) { return to.parent_of(id) == no_test; });
  }
  std::map<TestId, TestId> taken;
  for (const auto& [target, places] : run.places) {
    const TestId variant = known_variant(from.name_of(from.parent_of(target)), places, variants, to);
    const TestId rival =
        variant == no_test
            ? no_test
            : from.find({.variant = std::string(to.name_of(variant)), .target = std::string(from.name_of(target))});
    if (variant != no_test && (rival == no_test || !find_result(run.results.results, rival).is_present())) {
      taken[target] = variant;
    }
  }
  return taken;
}

}  // namespace

void renumber(IndexedRun& run, const Catalog& from, Catalog& to) {
  const TestId first_new = to.next_id();
  const std::map<TestId, TestId> variants = known_variants(run, from, to);
  IdMap<std::optional<TestId>> new_ids;
  const auto give_new_id = [&](TestId id, TestId new_parent) {
    NameKey key = from.key_of(id);
    key.parent = new_parent;
    return *(new_ids[id] = to.find_or_add(key, from.name_of(id)));
  };
  // A target comes before its tests, so only a variant, which has no result, can be a parent without a new id.
  for (Result& result : run.results.results) {
    const TestId parent = from.parent_of(result.test);
    const auto known = variants.find(result.test);
    result.test = give_new_id(result.test, known != variants.end() ? known->second
                                           : new_ids[parent]       ? *new_ids[parent]
                                                                   : give_new_id(parent, no_test));
  }
  for (const NoteList notes : note_lists) {
    for (Note& note : run.results.*notes) {
      note.test = *new_ids[note.test];
    }
  }
  put_in_order(run.results);
  for (const auto& [heir, former] : std::exchange(run.heirs, {})) {
    const TestId known = *new_ids[heir] >= first_new ? to.find(from.subject_of(former)) : no_test;
    if (known < first_new) {
      run.heirs.push_back({*new_ids[heir], known});
    }
  }
  if (run.broken_stream != whole_source) {
    run.broken_stream = give_new_id(run.broken_stream, no_test);
  }
  run.places.clear();
}

}  // namespace regressbot::rules
