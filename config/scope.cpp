#include "config/scope.h"

#include <algorithm>
#include <functional>

#include "core/text.h"

namespace regressbot::config {
namespace {

// The one name that the glob fits; nothing if it has a wildcard.
std::optional<std::string> only_name_of(std::string_view glob) {
  std::string name;
  for (size_t i = 0; i < glob.size(); ++i) {
    if (glob[i] == '*' || glob[i] == '?') {
      return std::nullopt;
    }
    if (glob[i] == '\\' && i + 1 < glob.size()) {
      ++i;
    }
    name += glob[i];
  }
  return name;
}

// The names that the globs fit, or just "" if they cannot be listed.
std::vector<std::string> names_to_file_under(const std::vector<std::string>& globs) {
  std::vector<std::string> names;
  for (const std::string& glob : globs) {
    std::optional<std::string> name = only_name_of(glob);
    if (!name) {
      return {""};
    }
    names.push_back(std::move(*name));
  }
  return names.empty() ? std::vector<std::string>{""} : names;
}

// Two pairs with one hash do no harm, as each scope that is found is then tried.
uint64_t hash_of_names(std::string_view target, std::string_view test) {
  const std::hash<std::string_view> hash;
  return 31 * hash(target) + hash(test);
}

}  // namespace

bool fits_globs(const std::vector<std::string>& globs, std::optional<std::string_view> name) {
  return globs.empty() ||
         (name && std::ranges::any_of(globs, [&](const std::string& glob) { return glob_matches(glob, *name); }));
}

bool fits_test_globs(const std::vector<std::string>& globs, const std::optional<std::string>& test) {
  return fits_globs(globs, test) || (test && fits_globs(globs, shown_name(*test)));
}

bool Scope::fits(std::string_view source, const Subject& subject) const {
  // What fits "linux" also fits the environments within it, such as "linux/chromium".
  const auto fits_a_part = [&] {
    return std::ranges::any_of(split(subject.variant, '/'),
                               [&](std::string_view part) { return fits_globs(variants, part); });
  };
  return fits_globs(sources, source) && (fits_globs(variants, subject.variant) || fits_a_part()) &&
         fits_globs(targets, subject.target) && fits_test_globs(tests, subject.test);
}

void ScopeIndex::add(Scope scope) {
  const std::vector<std::string> tests = names_to_file_under(scope.tests);
  std::vector<std::string> targets = names_to_file_under(scope.targets);
  if (tests.size() > 1 && targets.size() > 1) {
    targets = {""};  // every pair of two long lists would be too many
  }
  for (const std::string& target : targets) {
    for (const std::string& test : tests) {
      by_names_[hash_of_names(target, test)].push_back(scopes_.size());
    }
  }
  scopes_.push_back(std::move(scope));
}

std::vector<size_t> ScopeIndex::fitting(std::string_view source, const Subject& subject) const {
  std::vector<size_t> places;
  const auto look_under = [&](std::string_view target, std::string_view test) {
    if (const auto filed = by_names_.find(hash_of_names(target, test)); filed != by_names_.end()) {
      std::ranges::copy_if(filed->second, std::back_inserter(places),
                           [&](size_t place) { return scopes_[place].fits(source, subject); });
    }
  };
  const auto look_within = [&](std::string_view target) {
    look_under(target, "");
    if (subject.test) {
      look_under(target, *subject.test);
      if (const std::string_view shown = shown_name(*subject.test); shown != *subject.test) {
        look_under(target, shown);
      }
    }
  };
  look_within("");
  if (subject.target && !subject.target->empty()) {
    look_within(*subject.target);
  }
  std::ranges::sort(places);
  places.erase(std::ranges::unique(places).begin(), places.end());
  return places;
}

}  // namespace regressbot::config
