#include "rules/observe/renames.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "core/crypto.h"
#include "core/text.h"
#include "rules/alerts/causes.h"
#include "rules/identity/names.h"
#include "rules/numbers/absences.h"

namespace regressbot::rules {
namespace {

// "Suite.case[a.b]" gives "case[a.b]".
std::string_view without_class(std::string_view name) {
  const size_t end = name.substr(0, name.find_first_of("[( ")).find_last_of(".:#");
  return end == std::string_view::npos || end + 1 == name.size() ? name : name.substr(end + 1);
}

// Lower case without separators or the word that every test starts with, so that a change of style is no change.
std::string letters_of(std::string_view name) {
  std::string letters = to_lower(name);
  std::erase_if(letters, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return letters.starts_with("test") && letters.size() > 4 ? letters.substr(4) : letters;
}

// From 0 to 1. Names that differ only in their numbers or parameters are siblings, and not alike at all.
double likeness(std::string_view old_name, std::string_view new_name) {
  const auto stem = [](std::string_view name) {
    std::string text(name.substr(0, name.find('[')));
    std::erase_if(text, [](char c) { return c >= '0' && c <= '9'; });
    return text;
  };
  if (stem(old_name) == stem(new_name)) {
    return 0;
  }
  std::string a = letters_of(without_class(old_name)).substr(0, compared_letters);
  std::string b = letters_of(without_class(new_name)).substr(0, compared_letters);
  if (a.size() > b.size()) {
    std::swap(a, b);
  }
  const double alike =
      1 - static_cast<double>(edit_distance(a, b)) / static_cast<double>(std::max<size_t>(b.size(), 1));
  const bool is_extended = a.size() >= shortest_extended_name && contains(b, a);
  return is_extended ? least_likeness + (1 - least_likeness) * alike : alike;
}

// Workers and shards number their suites.
std::string lasting_target_name(const Catalog& catalog, TestId id) {
  std::string name = lasting_name(catalog.name_of(catalog.target_of(id)));
  std::erase_if(name, [](char c) { return c >= '0' && c <= '9'; });
  return name;
}

class RenameMatcher {
 public:
  RenameMatcher(const Catalog& catalog, std::span<const TestId> gone, std::span<const TestId> fresh,
                const RenameClues& clues)
      : catalog_(catalog), clues_(clues) {
    const auto is_test = [&](TestId id) { return catalog.level_of(id) == Catalog::Level::test; };
    std::ranges::copy_if(gone, std::back_inserter(gone_), is_test);
    std::ranges::copy_if(fresh, std::back_inserter(fresh_), is_test);
    std::ranges::remove_copy_if(gone, std::inserter(gone_targets_, gone_targets_.end()), is_test);
    std::ranges::remove_copy_if(fresh, std::inserter(fresh_targets_, fresh_targets_.end()), is_test);
  }

  std::vector<Rename> match() {
    const auto name = [&](TestId id) { return catalog_.name_of(id); };
    match_same_tests();
    match_by([&](TestId id) { return stable_hash(rewritten(name(id), clues_.rewrites)); });
    match_by([&](TestId id) { return hash_within(catalog_.parent_of(id), letters_of(without_class(name(id)))); });
    match_by([&](TestId id) { return stable_hash(without_class(name(id))); });
    match_alike();
    match_targets();
    std::ranges::sort(renames_, {}, &Rename::to);
    return std::move(renames_);
  }

 private:
  // Several with one lasting name, such as the doctests of one function, keep their order.
  void match_same_tests() {
    std::unordered_map<TestId, uint64_t> targets;
    const auto key_of = [&](TestId id) {
      const auto [target, is_new] = targets.try_emplace(catalog_.parent_of(id));
      target->second = is_new ? stable_hash(lasting_target_name(catalog_, id)) : target->second;
      return hash_within(target->second, lasting_name(catalog_.name_of(id)));
    };
    std::vector<std::pair<uint64_t, TestId>> fresh;
    std::ranges::transform(fresh_, std::back_inserter(fresh), [&](TestId id) { return std::pair(key_of(id), id); });
    std::ranges::sort(fresh);
    std::unordered_map<uint64_t, size_t> taken;
    IdMap<bool> matched;
    for (const TestId id : gone_) {
      const uint64_t key = key_of(id);
      const auto same = std::ranges::equal_range(fresh, key, {}, &std::pair<uint64_t, TestId>::first);
      const auto left = std::span(same).subspan(taken[key]);
      const auto nearby = left.first(std::min(left.size(), most_compared));
      // A case moves by as many places as cases came or went before it. "sha1" to "sha256" is another parameter.
      const auto heir = std::ranges::find_if(nearby, [&](const auto& other) {
        return places_moved(catalog_.name_of(id), catalog_.name_of(other.second)) <=
               gone_.size() + fresh_.size() + most_unexplained_places;
      });
      if (heir != nearby.end()) {
        renames_.push_back({id, heir->second});
        matched[id] = matched[heir->second] = true;
        std::rotate(nearby.begin(), heir, heir + 1);
        ++taken[key];
      }
    }
    forget(matched);
  }

  void forget(const IdMap<bool>& matched) {
    std::erase_if(gone_, [&](TestId id) { return matched[id]; });
    std::erase_if(fresh_, [&](TestId id) { return matched[id]; });
  }

  // Pairs the tests whose key is had by exactly one on each side.
  template <typename KeyOf>
  void match_by(KeyOf key_of) {
    struct Sides {
      Rename pair;
      int members = 0;
    };
    if (gone_.empty() || fresh_.empty()) {
      return;
    }
    std::unordered_map<uint64_t, Sides> by_key(gone_.size());
    for (const TestId id : gone_) {
      Sides& sides = by_key[key_of(id)];
      sides = {{id, no_test}, sides.members + 1};
    }
    for (const TestId id : fresh_) {
      if (const auto found = by_key.find(key_of(id)); found != by_key.end()) {
        found->second.pair.to = id;
        ++found->second.members;
      }
    }
    IdMap<bool> matched;
    for (const auto& [key, sides] : by_key) {
      if (sides.members == 2 && sides.pair.to != no_test) {
        renames_.push_back(sides.pair);
        matched[sides.pair.from] = matched[sides.pair.to] = true;
      }
    }
    forget(matched);
  }

  void match_alike() {
    std::map<TestId, std::pair<std::vector<TestId>, std::vector<TestId>>> by_target;
    for (const TestId id : gone_) {
      by_target[catalog_.parent_of(id)].first.push_back(id);
    }
    for (const TestId id : fresh_) {
      by_target[catalog_.parent_of(id)].second.push_back(id);
    }
    for (const auto& [target, sides] : by_target) {
      if (sides.first.size() <= most_compared && sides.second.size() <= most_compared) {
        match_without_rivals(sides.first, sides.second);
      } else if (sides.first.size() == sides.second.size()) {
        match_in_order(sides.first, sides.second);
      }
    }
  }

  void match_without_rivals(const std::vector<TestId>& gone, const std::vector<TestId>& fresh) {
    std::vector<std::pair<Rename, double>> candidates;
    for (const TestId from : gone) {
      for (const TestId to : fresh) {
        const double alike = likeness(catalog_.name_of(from), catalog_.name_of(to)) +
                             (clues_.keeps_its_time({from, to}) ? worth_of_same_time : 0);
        if (alike >= least_likeness) {
          candidates.push_back({{from, to}, alike});
        }
      }
    }
    for (const auto& candidate : candidates) {
      const auto is_rival = [&](const std::pair<Rename, double>& other) {
        const bool shares_one = (other.first.from == candidate.first.from) != (other.first.to == candidate.first.to);
        return shares_one && other.second > candidate.second - least_lead;
      };
      if (std::ranges::none_of(candidates, is_rival)) {
        renames_.push_back(candidate.first);
      }
    }
  }

  // Many renamed at once keep their order; every pair must be alike for it to count.
  void match_in_order(const std::vector<TestId>& gone, const std::vector<TestId>& fresh) {
    const auto is_alike = [&](TestId from, TestId to) {
      return likeness(catalog_.name_of(from), catalog_.name_of(to)) >= least_likeness;
    };
    if (std::ranges::equal(gone, fresh, is_alike)) {
      std::ranges::transform(gone, fresh, std::back_inserter(renames_),
                             [](TestId from, TestId to) { return Rename{from, to}; });
    }
  }

  // A target that left was renamed if its tests went to a new one.
  void match_targets() {
    std::ranges::sort(renames_, {}, &Rename::to);
    std::vector<Rename> targets;
    for (const Rename& test : renames_) {
      const Rename target{catalog_.parent_of(test.from), catalog_.parent_of(test.to)};
      if (gone_targets_.contains(target.from) && fresh_targets_.erase(target.to) > 0) {
        gone_targets_.erase(target.from);
        targets.push_back(target);
      }
    }
    std::ranges::copy(targets, std::back_inserter(renames_));
  }

  const Catalog& catalog_;
  const RenameClues& clues_;
  std::vector<TestId> gone_;
  std::vector<TestId> fresh_;
  std::unordered_set<TestId> gone_targets_;
  std::unordered_set<TestId> fresh_targets_;
  std::vector<Rename> renames_;
};

}  // namespace

std::vector<Rename> match_renames(const Catalog& catalog, std::span<const TestId> gone, std::span<const TestId> fresh,
                                  const RenameClues& clues) {
  return RenameMatcher(catalog, gone, fresh, clues).match();
}

bool is_same_test(const Catalog& catalog, const Rename& rename, std::span<const Rename> renames) {
  const bool is_in_same_target = lasting_target_name(catalog, rename.from) == lasting_target_name(catalog, rename.to);
  if (catalog.level_of(rename.to) == Catalog::Level::test) {
    return is_in_same_target && lasting_name(catalog.name_of(rename.from)) == lasting_name(catalog.name_of(rename.to));
  }
  const auto is_a_class_of_it = [&](TestId target) {
    const std::string start = std::string(catalog.name_of(target)) + ".";
    const auto tests = std::ranges::upper_bound(renames, rename.to, {}, &Rename::to);  // a new target's tests follow it
    const auto end = std::ranges::find_if(tests, renames.end(),
                                          [&](const Rename& test) { return catalog.parent_of(test.to) != rename.to; });
    return std::any_of(tests, end, [&](const Rename& test) { return catalog.name_of(test.to).starts_with(start); });
  };
  return is_in_same_target || (is_a_class_of_it(rename.from) && is_a_class_of_it(rename.to));
}

}  // namespace regressbot::rules
