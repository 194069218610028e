#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/model/alert.h"

namespace regressbot::config {

// What an [[override]] is about. An empty list of globs fits everything.
struct Scope {
  std::vector<std::string> sources;
  std::vector<std::string> variants;
  std::vector<std::string> targets;
  std::vector<std::string> tests;
  std::string origin;  // "regressbot.toml:14"

  bool fits(std::string_view source, const Subject& subject) const;
};

// Scopes in order. One that gives its test or target without a wildcard is found by that name, and costs the look-ups
// of other names nothing.
class ScopeIndex {
 public:
  void add(Scope scope);

  std::span<const Scope> all() const { return scopes_; }

  // The places in `all` of those that fit, in order.
  std::vector<size_t> fitting(std::string_view source, const Subject& subject) const;

 private:
  std::vector<Scope> scopes_;
  std::unordered_map<uint64_t, std::vector<size_t>> by_names_;  // by a hash of target and test; "" stands for any
};

// Whether any of `globs` fits `name`, or there are none. An absent name fits no glob.
bool fits_globs(const std::vector<std::string>& globs, std::optional<std::string_view> name);

// The same for a test, whose name may also be given as it is shown.
bool fits_test_globs(const std::vector<std::string>& globs, const std::optional<std::string>& test);

}  // namespace regressbot::config
