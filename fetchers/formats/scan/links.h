#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/limits.h"

namespace regressbot::formats {

struct Link {
  std::string href;  // as written, so perhaps relative
  std::string text;
  bool is_next = false;  // leads to the next page of the same table, and is not disabled

  bool operator==(const Link&) const = default;
};

// The links of an HTML or Markdown page, in order. Anything else has none. Throws OverLimit.
std::vector<Link> find_links(std::string_view bytes, const Limits& limits);

}  // namespace regressbot::formats
