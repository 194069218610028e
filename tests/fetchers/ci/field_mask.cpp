#include "tests/fetchers/ci/field_mask.h"

#include <algorithm>
#include <vector>

#include "core/json.h"
#include "core/text.h"

namespace regressbot::testing {
namespace {

std::string without_style(std::string_view field) { return to_lower(replace_all(field, "_", "")); }

// `fields` and `path` end in dots.
void keep_fields(Json& value, const std::vector<std::string>& fields, const std::string& path) {
  if (value.is_array()) {
    for (Json& item : value) {
      keep_fields(item, fields, path);
    }
  } else if (value.is_object()) {
    Json kept = Json::object();
    for (const auto& [key, item] : value.items()) {
      const std::string below = path + without_style(key) + ".";
      const auto leads_here = [&](const std::string& field) {
        return field.starts_with(below) || below.starts_with(field);
      };
      if (key == "_class" || std::ranges::any_of(fields, leads_here)) {
        keep_fields(kept[key] = item, fields, below);
      }
    }
    value = std::move(kept);
  }
}

}  // namespace

std::string masked(const std::string& json, std::string_view mask) {
  std::vector<std::string> fields;
  for (const std::string_view field : split(mask, ',')) {
    fields.push_back(without_style(field) + ".");
  }
  Json value = parse_json_or_null(json);
  keep_fields(value, fields, "");
  return value.is_null() ? json : dump_json(value);
}

std::string pruned_to_tree(const std::string& json, std::string_view tree) {
  std::vector<std::string> open{""};
  std::vector<std::string> fields;
  for (const char c : std::string(tree.substr(0, tree.find('{'))) + ",") {
    if (c == '[') {
      open.emplace_back();
    } else if (c != ',' && c != ']') {
      open.back() += c;
    } else {
      if (!open.back().empty()) {
        fields.push_back(join(open, "."));
      }
      open.resize(open.size() - (c == ']' ? 1 : 0));
      open.back().clear();
    }
  }
  return masked(json, join(fields, ","));
}

}  // namespace regressbot::testing
