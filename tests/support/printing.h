#pragma once

#include <string>
#include <vector>

#include <doctest/doctest.h>

#include "core/text.h"

// Lets a failed comparison of two lists of lines show them.
template <>
struct doctest::StringMaker<std::vector<std::string>> {
  static String convert(const std::vector<std::string>& lines) {
    return ("[" + regressbot::join(lines, " | ") + "]").c_str();
  }
};
