#include "core/model/alert.h"

#include <algorithm>
#include <array>
#include <span>

namespace regressbot {
namespace {

using namespace std::string_view_literals;

constexpr std::array resolution_names{"none"sv,     "recovered"sv, "removed"sv,   "renamed"sv,
                                      "accepted"sv, "disabled"sv,  "superseded"sv};
constexpr std::array change_names{"opened"sv, "grew"sv, "updated"sv, "resolved"sv};

template <typename Enum>
std::optional<Enum> enum_named(std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Enum>(found - names.begin()));
}

}  // namespace

std::string_view to_string(Resolution resolution) { return resolution_names.at(static_cast<size_t>(resolution)); }
std::string_view to_string(Change change) { return change_names.at(static_cast<size_t>(change)); }

std::optional<Resolution> parse_resolution(std::string_view name) {
  return enum_named<Resolution>(resolution_names, name);
}
std::optional<Change> parse_change(std::string_view name) { return enum_named<Change>(change_names, name); }

std::string_view shown_name(std::string_view test) {
  const auto is_doubled = [](std::string_view name) {
    const size_t half = name.size() / 2;
    return half > 0 && name[half] == '.' && name.substr(0, half) == name.substr(half + 1);
  };
  // A namesake has its number after the doubled name.
  const std::string_view name = is_doubled(test) || !test.ends_with(')') ? test : test.substr(0, test.rfind(" ("));
  return is_doubled(name) ? test.substr(name.size() / 2 + 1) : test;
}

std::string name_of(const Subject& subject) {
  const std::string name = subject.test ? std::string(shown_name(*subject.test)) : subject.target.value_or("");
  if (name.empty()) {
    return subject.variant.empty() ? "the whole source" : "all of " + subject.variant;
  }
  return subject.variant.empty() ? name : name + " [" + subject.variant + "]";
}

}  // namespace regressbot
