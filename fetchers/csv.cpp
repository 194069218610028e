#include "fetchers/csv.h"

#include <algorithm>

#include "core/errors.h"
#include "core/text.h"
#include "core/utf8.h"

namespace regressbot::fetchers {
namespace {

// True also when apostrophes come first, so that adding and removing one are exact opposites.
bool looks_like_a_formula(std::string_view text) {
  const size_t first = text.find_first_not_of("' ");
  return first != std::string_view::npos && contains("=+-@\t\r\n", text.substr(first, 1));
}

}  // namespace

std::string csv_cell(std::string_view text) {
  std::string cell = (looks_like_a_formula(text) ? "'" : "") + to_valid_utf8(text);
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos && trim(cell) == cell) {
    return cell;
  }
  return '"' + replace_all(cell, "\"", "\"\"") + '"';
}

std::string_view CsvReader::read_quoted() {
  const size_t start = ++at_;
  bool has_quotes = false;
  for (;; at_ += 2, has_quotes = true) {
    at_ = text_.find('"', at_);
    if (at_ == std::string_view::npos) {
      throw InputError("a quote is never closed; the file may be cut off");
    }
    if (text_.substr(at_ + 1, 1) != "\"") {
      break;
    }
  }
  const std::string_view cell = text_.substr(start, at_++ - start);
  if (const std::string_view rest = read_plain(); has_quotes || !rest.empty()) {
    return unescaped_.emplace_back(replace_all(cell, "\"\"", "\"").append(rest));
  }
  return cell;
}

std::string_view CsvReader::read_plain() {
  const char* const start = text_.data() + at_;
  const char* const end = std::find_if(start, text_.data() + text_.size(), [separator = separator_](char c) {
    return c == separator || c == '\n' || c == '\r';
  });
  at_ += end - start;
  const std::string_view cell(start, end);
  return !cell.empty() && (cell.front() <= ' ' || cell.back() <= ' ') ? trim(cell) : cell;
}

bool CsvReader::next() {
  cells_.clear();
  if (!unescaped_.empty()) {
    unescaped_.clear();
  }
  row_start_ = at_;
  for (bool more = at_ < text_.size(); more; more = at_ < text_.size() && text_[at_++] == separator_) {
    while (at_ < text_.size() && text_[at_] == ' ') {
      ++at_;
    }
    const std::string_view cell = at_ < text_.size() && text_[at_] == '"' ? read_quoted() : read_plain();
    cells_.push_back(cell.starts_with('\'') && looks_like_a_formula(cell) ? cell.substr(1) : cell);
  }
  if (at_ > 0 && at_ < text_.size() && text_[at_ - 1] == '\r' && text_[at_] == '\n') {
    ++at_;
  }
  return !cells_.empty();
}

size_t CsvReader::line() const {
  const std::string_view before = text_.substr(0, row_start_);
  return 1 + std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r'));
}

}  // namespace regressbot::fetchers
