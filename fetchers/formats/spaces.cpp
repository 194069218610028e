#include "fetchers/formats/spaces.h"

#include <algorithm>

#include "core/pattern.h"
#include "core/text.h"
#include "core/utf8.h"

namespace regressbot::formats {

std::string with_plain_spaces(std::string_view text) {
  static const Pattern odd_space(R"([\x{A0}\x{2000}-\x{200A}\x{202F}])");
  static const Pattern invisible(R"([\x{200B}\x{FEFF}\x1A])");
  const bool is_plain = std::ranges::all_of(text, [](unsigned char c) { return c < 0x80 && c != 0x1A; });
  return is_plain ? std::string(text) : invisible.replace_all(odd_space.replace_all(std::string(text), " "), "");
}

std::string plain_cell(std::string_view cell) {
  static const Pattern perhaps_micro(R"(\d[ \x{FFFD}]*\x{FFFD}s(ecs?)?\b)");
  std::string text = with_plain_spaces(cell);
  if (contains(text, replacement_character) && !perhaps_micro.found_in(text)) {
    text = replace_all(text, replacement_character, " ");
  }
  return std::string(trim(text));
}

std::string matching_any_space(std::string_view expression) { return replace_all(expression, " ", R"([ \x{FFFD}])"); }

}  // namespace regressbot::formats
