#pragma once

#include <set>
#include <string>
#include <string_view>

namespace regressbot::formats {

enum class Syntax { text, html, xml, json, binary };

// What the start of a file shows, from which its format is recognised.
struct FileHead {
  Syntax syntax = Syntax::text;
  std::string_view head;
  std::string_view root;                    // XML: the first element, without any prefix
  std::string_view second;                  // XML: the next element
  std::set<std::string, std::less<>> keys;  // JSON: the paths of keys, three deep and without arrays: "suites/cases"
};

FileHead file_head_of(std::string_view head);

}  // namespace regressbot::formats
