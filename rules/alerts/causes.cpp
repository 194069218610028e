#include "rules/alerts/causes.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/crypto.h"
#include "core/model/error_text.h"
#include "core/pattern.h"
#include "core/text.h"
#include "rules/numbers/gate.h"

namespace regressbot::rules {
namespace {

constexpr size_t longest_signature = 300;  // bytes; past that, a line is mostly data

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || static_cast<unsigned char>(c) >= 0x80;
}

// Whole words are masked, which covers hashes, addresses, ports, times and temporary names alike.
std::string mask_line(std::string_view line, bool (*is_kept)(std::string_view line, std::string_view word) = nullptr) {
  std::string masked;
  for (const std::string_view word : split(line.substr(0, longest_signature), ' ')) {
    if (!word.empty()) {
      const bool is_plain = word.find_first_of("0123456789/\\") == std::string_view::npos;
      masked.append(is_plain || (is_kept != nullptr && is_kept(line, word)) ? word : "#").append(" ");
    }
  }
  return masked;
}

// The type of an exception, such as psycopg2.errors.DeadlockDetected, and an HTTP status have digits that matter.
bool tells_errors_apart(std::string_view line, std::string_view word) {
  static const Pattern exception(R"(^(?:[a-z]\w*\.)+[A-Z][a-z]\w*:?$|^\w*(?:Error|Exception):?$)");
  static const Pattern status(R"(^[<\[(]?[1-5]\d\d[>\]),:.]*$)");
  static const Pattern of_statuses(R"((?i)status|\bhttp\b|response)");
  return exception.found_in(word) || (status.found_in(word) && of_statuses.found_in(line));
}

}  // namespace

std::string_view error_headline(std::string_view error) {
  const std::vector<std::string_view> lines = split(without_captured_output(error), '\n');
  const auto telling = std::ranges::find_if(lines, [](std::string_view line) {
    const bool is_preamble = line.starts_with("Traceback (most recent") || line.starts_with("=== RUN") ||
                             line.ends_with("● Test suite failed to run");
    return !is_preamble && std::ranges::any_of(mask_line(line), is_letter);
  });
  return telling == lines.end() ? first_line(error) : trim(*telling);
}

std::string error_signature(std::string_view error) {
  std::string masked = mask_line(error_headline(error));
  return std::ranges::any_of(masked, is_letter) ? masked : "";
}

std::string failure_signature(std::string_view error) {
  error = without_captured_output(error);
  std::string signature;
  size_t lines = 0;
  const std::string_view headline = error_headline(error);
  for (const std::string_view line : split(error.substr(headline.empty() ? 0 : headline.data() - error.data()), '\n')) {
    const std::string masked = mask_line(trim(line), tells_errors_apart);
    if (!std::ranges::any_of(masked, is_letter)) {
      continue;
    }
    signature += masked;
    const auto is_word = [](std::string_view word) { return std::ranges::any_of(word, is_letter); };
    const auto words = static_cast<size_t>(std::ranges::count_if(split(signature, ' '), is_word));
    if (++lines == most_lines_of_a_signature || (words >= words_of_a_telling_error && !masked.ends_with(": "))) {
      break;
    }
  }
  return signature;
}

std::string_view without_parameters(std::string_view test) {
  if (test.ends_with(']') || test.ends_with(')')) {
    const size_t open = test.find_first_of("[(", 1);
    return open == std::string_view::npos ? test : trim(test.substr(0, open));
  }
  // gtest and Go put them after a slash; a slash before the last dot is part of a path or an instance's name.
  const size_t dot = test.rfind('.');
  return test.substr(0, test.find('/', dot == std::string_view::npos ? 1 : dot));
}

uint64_t hash_within(uint64_t scope, std::string_view text) {
  // The scope is hashed first: with seeds that are near each other, XXH3 gives short texts exactly the same hash.
  const auto bytes = std::bit_cast<std::array<char, sizeof scope>>(scope);
  return stable_hash(text, stable_hash({bytes.data(), bytes.size()}));
}

}  // namespace regressbot::rules
