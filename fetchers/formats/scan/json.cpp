#include "fetchers/formats/scan/json.h"

#include <algorithm>
#include <istream>
#include <streambuf>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "core/json.h"
#include "core/text.h"
#include "core/utf8.h"
#include "fetchers/formats/limit_errors.h"
#include "fetchers/formats/scan/json_repair.h"

namespace regressbot::formats {
namespace {

// Records are let go as they close, so a real report holds a few thousand values at a time.
constexpr size_t most_held_values = 2'000'000;
constexpr size_t most_bytes_between_strings = size_t{16} << 20;

class JsonInput final : public std::streambuf {
 public:
  JsonInput(TextStream& text, const ReportBuilder& builder)
      : text_(text), builder_(builder), repair_(std::max(builder.options().limits.name_size, 4 * kept_message_bytes)) {}

  // Skips white space.
  bool has_more() {
    while (sgetc() != traits_type::eof() && static_cast<unsigned char>(*gptr()) <= ' ') {
      sbumpc();
    }
    return !has_ended_;
  }

  bool has_ended() const { return has_ended_; }
  size_t line() const { return line_ + std::count(eback(), gptr(), '\n'); }

 private:
  int_type underflow() override {
    line_ = line();
    setg(nullptr, nullptr, nullptr);
    while (!has_ended_ && gptr() == egptr()) {
      const std::string_view piece = text_.next();
      has_ended_ = piece.empty();
      std::string& repaired = repair_.repair(piece);
      setg(repaired.data(), repaired.data(), repaired.data() + repaired.size());
      if (repair_.bytes_since_string() > most_bytes_between_strings) {
        builder_.refuse(fmt::format("line {}: no JSON key in {}", line_, count_of(most_bytes_between_strings, "byte")));
      }
    }
    return has_ended_ ? traits_type::eof() : traits_type::to_int_type(*gptr());
  }

  TextStream& text_;
  const ReportBuilder& builder_;
  JsonRepair repair_;
  size_t line_ = 1;
  bool has_ended_ = false;
};

class JsonBuilder final : public nlohmann::json_sax<Json> {
 public:
  JsonBuilder(const JsonInput& input, const ReportBuilder& builder, const JsonVisitor& visit)
      : input_(input), builder_(builder), visit_(visit) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(int64_t value) override { return add(value); }
  bool number_unsigned(uint64_t value) override { return add(value); }
  bool number_float(double value, const std::string& /*text*/) override { return add(value); }
  bool string(std::string& value) override { return add(value); }
  bool binary(Json::binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return open(Json::object()); }
  bool start_array(size_t /*size*/) override { return open(Json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    Level& level = levels_.back();
    level.key = name;
    path_.resize(level.path_size);
    path_.append(path_.empty() ? "" : "/").append(name);
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/, const Json::exception& error) override {
    const std::string_view text = error.what();
    const std::string_view cause = text.substr(contains(text, " - ") ? text.find(" - ") + 3 : text.find(']') + 2);
    builder_.refuse(input_.has_ended()
                        ? fmt::format("line {}: cut off: the JSON does not end", input_.line())
                        : fmt::format("line {}: not valid JSON: {}", input_.line(), printable(shorten(cause, 160))));
  }

 private:
  struct Level {
    Json value = nullptr;
    std::string key;
    size_t path_size = 0;
    size_t held_before = 0;
  };

  bool open(Json empty) {
    const ReadOptions& options = builder_.options();
    if (levels_.size() >= options.limits.depth) {
      refuse_over(Limit::depth, options.limits, fmt::format("{}: line {}", options.name, input_.line()));
    }
    levels_.push_back({std::move(empty), "", path_.size(), held_});
    return true;
  }

  bool close() {
    Level level = std::move(levels_.back());
    levels_.pop_back();
    path_.resize(level.path_size);
    if ((level.value.is_object() && visit_(path_, level.value)) || levels_.empty()) {
      held_ = level.held_before;
      return true;
    }
    return add(std::move(level.value));
  }

  bool add(Json value) {
    if (levels_.empty()) {
      builder_.refuse(fmt::format("line {}: not a JSON object", input_.line()));
    }
    Level& level = levels_.back();
    // A long string counts against the limit as the number of values that would fill the same memory.
    held_ += 1 + (level.key.size() + (value.is_string() ? value.get_ref<std::string&>().size() : 0)) / 128;
    if (held_ > most_held_values) {
      throw OverLimit(fmt::format("{}: line {}: one JSON record is larger than the limit of {}",
                                  builder_.options().name, input_.line(), count_of(most_held_values, "value")));
    }
    if (level.value.is_object()) {
      level.value[level.key] = std::move(value);
    } else {
      level.value.push_back(std::move(value));
    }
    return true;
  }

  const JsonInput& input_;
  const ReportBuilder& builder_;
  const JsonVisitor& visit_;
  std::vector<Level> levels_;
  std::string path_;
  size_t held_ = 0;
};

}  // namespace

void scan_json(TextStream& text, const ReportBuilder& builder, const JsonVisitor& visit) {
  JsonInput input(text, builder);
  std::istream stream(&input);
  JsonBuilder tree(input, builder, visit);
  while (input.has_more()) {
    Json::sax_parse(stream, &tree, Json::input_format_t::json, /*strict=*/false);
  }
}

std::optional<double> seconds_at(ReportBuilder& builder, const Json& object, std::string_view key, TimeUnit unit) {
  return builder.seconds(json_text(object, key), unit);
}

std::optional<int> line_at(const Json& object, std::string_view key) {
  const int64_t line = json_integer(object, key).value_or(0);
  return line > 0 && std::in_range<int>(line) ? std::optional(static_cast<int>(line)) : std::nullopt;
}

std::string all_text(const Json& value, std::string_view separator) {
  if (!value.is_structured()) {
    return value.is_string() ? value.get<std::string>() : "";
  }
  std::string text;
  for (const Json& part : value) {
    if (const std::string more = all_text(part, separator); !more.empty()) {
      text.append(text.empty() ? "" : separator).append(more);
    }
  }
  return text;
}

}  // namespace regressbot::formats
