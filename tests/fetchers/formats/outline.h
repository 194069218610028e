#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fetchers/input.h"
#include "tests/support/checks.h"
#include "tests/support/scratch.h"

namespace regressbot::testing {

// A line for each target, and an indented one for each case, with the first lines of their messages:
//   //shop:cart_test [linux] failed (incomplete): failed to build
//    Cart.Adds passed 0.5s #2 cached retry: wrong total
std::string outline(const Report& report);

// The same without times, which differ each time that a fixture is recorded.
std::string untimed_outline(Report report);

std::string fixture(std::string_view name);

inline Report read_bytes(std::string_view bytes, const Limits& limits = {}) {
  return formats::read_report(bytes, {.name = "in.txt", .limits = limits});
}

inline std::string refusal_of(std::string_view bytes, const Limits& limits = {}) {
  return error_of([&] { read_bytes(bytes, limits); });
}

// A JUnit report of one suite, "s".
inline std::string suite_of(std::string_view cases) {
  return std::string("<testsuite name='s'>").append(cases).append("</testsuite>");
}

// Without a byte-order mark, unless `text` starts with one.
std::string as_utf16(const std::string& text, bool big_endian);

std::string repeated(std::string_view text, size_t times);

using NamedFiles = std::vector<std::pair<std::string, std::string>>;
std::string zip_of(const NamedFiles& files);
std::string tar_of(const NamedFiles& files);
std::string gzip_of(const std::string& bytes);

}  // namespace regressbot::testing
