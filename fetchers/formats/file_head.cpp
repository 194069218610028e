#include "fetchers/formats/file_head.h"

#include <algorithm>
#include <vector>

#include "core/pattern.h"
#include "core/text.h"

namespace regressbot::formats {
namespace {

// Moves `text` past the name of its next start tag. "" if there is none, or the name is cut off.
std::string_view next_element(std::string_view& text) {
  const auto skip_past = [&](std::string_view mark) {
    const size_t found = text.find(mark);
    text = found == std::string_view::npos ? "" : text.substr(found + mark.size());
  };
  for (skip_past("<"); !text.empty(); skip_past("<")) {
    if (text.starts_with("!--")) {
      skip_past("-->");
    } else if (!contains("?!/", text.substr(0, 1))) {
      const size_t end = text.find_first_of(" \t\r\n/>");
      const std::string_view name = end == std::string_view::npos ? "" : text.substr(0, end);
      return name.substr(name.find(':') + 1);
    }
  }
  return {};
}

bool is_html(std::string_view head, std::string_view root) {
  static const Pattern doctype(R"((?i)^\s*<!doctype\s+html)");
  static const Pattern element(
      R"((?i)^(html|head|body|meta|title|style|script|link|table|thead|tbody|tr|div|span|p|pre|h[1-6]|a|b|ul|form|)"
      R"(main|nav|header|section|article|center|(mat|app|cdk)-.*)$)");
  return doctype.found_in(head) || element.found_in(root) || contains(head, "role=\"row\"");
}

// The head is usually cut in the middle of the JSON, so this only follows quotes and braces.
std::set<std::string, std::less<>> key_paths(std::string_view json) {
  constexpr size_t deepest = 3;
  std::set<std::string, std::less<>> paths;
  std::vector<std::string_view> keys;
  std::string_view latest;
  for (size_t i = 0; i < json.size(); ++i) {
    if (json[i] == '"') {
      const size_t start = ++i;
      for (; i < json.size() && json[i] != '"' && json[i] != '\n'; ++i) {
        i += json[i] == '\\' ? 1 : 0;
      }
      latest = json.substr(start, std::min<size_t>(i - start, 64));
    } else if (json[i] == '{') {
      keys.emplace_back();
    } else if (json[i] == '}' && !keys.empty()) {
      keys.pop_back();
    } else if (json[i] == ':' && !keys.empty() && keys.size() <= deepest) {
      keys.back() = latest;
      std::string path;
      for (const std::string_view key : keys) {
        path.append("/").append(key);
      }
      paths.insert(path.substr(1));
    }
  }
  return paths;
}

}  // namespace

FileHead file_head_of(std::string_view head) {
  FileHead file_head{.head = head};
  const std::string_view start = trim(head);
  const bool has_wide_characters = start.substr(0, 2).find('\0') != std::string_view::npos;
  if (start.starts_with('<') && !has_wide_characters) {
    std::string_view rest = start;
    file_head.root = next_element(rest);
    file_head.second = next_element(rest);
    file_head.syntax = is_html(head, file_head.root) ? Syntax::html : Syntax::xml;
  } else if (!has_wide_characters &&
             (start.starts_with('{') || (start.starts_with('[') && trim(start.substr(1)).starts_with('{')))) {
    file_head.syntax = Syntax::json;
    file_head.keys = key_paths(start);
  } else if (has_wide_characters ||
             std::ranges::count_if(head.substr(0, 512), [](char c) { return c >= 0 && c < '\a'; }) > 2) {
    file_head.syntax = Syntax::binary;
  }
  return file_head;
}

}  // namespace regressbot::formats
