#include "notifiers/bulletin.h"

#include <array>

namespace regressbot::notifiers {

std::string_view to_string(Turn turn) {
  constexpr std::array names{"opened", "grew", "noted", "eased", "resolved", "came_and_went", "standing"};
  return names.at(static_cast<size_t>(turn));
}

}  // namespace regressbot::notifiers
