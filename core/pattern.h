#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace regressbot {

// A regular expression in RE2 syntax, which runs in linear time whatever a user writes. Cheap to copy; thread-safe.
class Pattern {
 public:
  // Throws InputError if `expression` is not valid.
  explicit Pattern(const std::string& expression);

  bool found_in(std::string_view text) const;

  // What the first group captured at the first match, or the whole match if there is no group.
  std::optional<std::string> capture(std::string_view text) const;

  // `replacement` may name groups as \1 to \9.
  std::string replace_all(std::string text, std::string_view replacement) const;

  // Why `replacement` cannot be used with this pattern, if it cannot.
  std::optional<std::string> fault_in_replacement(std::string_view replacement) const;

  const std::string& expression() const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace regressbot
