#include "daemon/cli/unmatched_overrides.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <fmt/core.h>

#include "core/text.h"
#include "core/utf8.h"
#include "store/names.h"

namespace regressbot::cli {
namespace {

// A hint compares a glob with every name, at some microseconds each, so only so many are compared in all.
constexpr size_t most_names_for_hints = 200'000;

using Catalogs = std::map<std::string, Catalog>;  // by source; none is empty

std::vector<bool> find_matched(const config::ScopeIndex& scopes, const Catalogs& catalogs) {
  std::vector<bool> matched(scopes.all().size());
  size_t left = matched.size();
  for (const auto& [source, catalog] : catalogs) {
    for (const TestId id : catalog.ids()) {
      if (left == 0) {
        return matched;
      }
      for (const size_t place : scopes.fitting(source, catalog.subject_of(id))) {
        left -= matched[place] ? 0 : 1;
        matched[place] = true;
      }
    }
  }
  return matched;
}

std::string did_you_mean(const std::string& glob, std::span<const std::string> names) {
  const std::optional<std::string> nearest = nearest_word(glob, names);
  return nearest ? fmt::format("; did you mean '{}'?", printable(*nearest)) : "";
}

// Names the first of variant, target and test with which the scope stops fitting, and what is stored there instead.
std::string find_fault(const config::Scope& scope, const Catalogs& catalogs) {
  struct Step {
    std::string_view key;
    Catalog::Level level;
    std::vector<std::string> config::Scope::* globs;
  };
  constexpr std::array steps{Step{"variant", Catalog::Level::variant, &config::Scope::variants},
                             Step{"target", Catalog::Level::target, &config::Scope::targets},
                             Step{"test", Catalog::Level::test, &config::Scope::tests}};
  config::Scope narrow{.sources = scope.sources};
  for (const Step& step : steps) {
    const config::Scope wide = narrow;
    narrow.*step.globs = scope.*step.globs;
    std::set<std::string> names;
    bool fits = (scope.*step.globs).empty();
    for (const auto& [source, catalog] : catalogs) {
      if (!config::fits_globs(scope.sources, source)) {
        continue;
      }
      for (const TestId id : catalog.ids()) {
        if (!fits && catalog.level_of(id) == step.level && wide.fits(source, catalog.subject_of(id))) {
          fits = narrow.fits(source, catalog.subject_of(id));
          names.emplace(catalog.name_of(id));
        }
      }
    }
    if (!fits) {
      names.erase("");
      const std::string& glob = (scope.*step.globs).front();
      return fmt::format(" (no {} fits '{}'{})", step.key, printable(glob),
                         did_you_mean(glob, std::vector(names.begin(), names.end())));
    }
  }
  return "";
}

}  // namespace

std::vector<std::string> describe_unmatched_overrides(const config::Config& config, store::Database& database) {
  const config::ScopeIndex& scopes = config.rules.scopes();
  const store::Transaction snapshot(database);
  std::vector<std::string> sources;
  Catalogs catalogs;
  for (const config::Source& source : config.sources) {
    sources.push_back(source.name);
    if (Catalog catalog = store::Names(database, source.name).load(); !catalog.ids().empty()) {
      catalogs.emplace(source.name, std::move(catalog));
    }
  }
  const std::vector<bool> matched = find_matched(scopes, catalogs);
  std::vector<std::string> warnings;
  size_t names_compared = 0;
  for (size_t place = 0; place < matched.size(); ++place) {
    if (matched[place]) {
      continue;
    }
    const config::Scope& scope = scopes.all()[place];
    size_t names = 0;
    for (const auto& [source, catalog] : catalogs) {
      names += config::fits_globs(scope.sources, source) ? catalog.ids().size() : 0;
    }
    const auto is_its_source = [&](const std::string& source) { return config::fits_globs(scope.sources, source); };
    if (!scope.sources.empty() && std::ranges::none_of(sources, is_its_source)) {
      warnings.push_back(fmt::format("{}: this override matches no source{}", scope.origin,
                                     did_you_mean(scope.sources.front(), sources)));
    } else if (names > 0) {
      names_compared += names;
      warnings.push_back(fmt::format("{}: this override matches no stored test, target or variant{}", scope.origin,
                                     names_compared <= most_names_for_hints ? find_fault(scope, catalogs) : ""));
    }
  }
  return warnings;
}

}  // namespace regressbot::cli
