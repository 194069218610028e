#pragma once

#include <exception>
#include <string>
#include <string_view>

#include <doctest/doctest.h>

#include "core/model/alert.h"
#include "core/model/status.h"
#include "core/text.h"

// Shows both texts when it fails.
#define CHECK_CONTAINS(text, part)                                                                                 \
  do {                                                                                                             \
    const std::string checked_text(text); /* NOLINT(performance-unnecessary-copy-initialization) */                \
    const std::string wanted_part(part);  /* NOLINT(performance-unnecessary-copy-initialization) */                \
    CHECK_MESSAGE(::regressbot::contains(checked_text, wanted_part), "no '", wanted_part, "' in: ", checked_text); \
  } while (false)

namespace regressbot::testing {

// The text of the exception that `action` throws, or "" if it throws none.
template <typename Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

}  // namespace regressbot::testing
