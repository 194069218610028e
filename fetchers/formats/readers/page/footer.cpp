#include "fetchers/formats/readers/page/footer.h"

#include <re2/re2.h>

#include "core/text.h"
#include "fetchers/formats/spaces.h"

namespace regressbot::formats {

std::optional<ShownRows> footer_in(const std::string& line) {
  static const RE2 footer(matching_any_space(
      R"((?i)(?:(?:items|rows) per page:? ?(?:\d+ )??|showing |\W)*?(\d[\d,]*)(?: ?(?:to|[^[:alnum:]\s]{1,3}) ?(\d[\d,]*))? )"
      R"(of (\d[\d,]*)(?:[^[:alnum:]]|next|previous|prev|first|last|page|navigate|before|chevron|left|right|entries|results|rows|items|tests|\(\S*\))*)"));
  std::string first;
  std::string last;
  std::string total;
  if (!RE2::FullMatch(line, footer, &first, &last, &total) || (last.empty() && total != "0")) {
    return std::nullopt;
  }
  const auto number = [](const std::string& digits) {
    return static_cast<size_t>(parse_integer(replace_all(digits, ",", "")).value_or(0));
  };
  return ShownRows{number(first), number(last), number(total)};
}

}  // namespace regressbot::formats
