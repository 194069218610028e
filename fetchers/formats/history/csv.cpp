#include "fetchers/formats/history/csv.h"

#include <algorithm>

#include "core/errors.h"
#include "core/text.h"
#include "core/utf8.h"

namespace regressbot::formats {
namespace {

// Leading apostrophes are skipped, so that "'=1" is guarded too and reads back as it was.
bool looks_like_a_formula(std::string_view text) {
  const size_t first = text.find_first_not_of("' ");
  return first != std::string_view::npos && contains("=+-@\t\r\n", text.substr(first, 1));
}

std::string_view without_formula_guard(std::string_view cell) {
  return cell.starts_with('\'') && looks_like_a_formula(cell) ? cell.substr(1) : cell;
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
  const std::string_view rest = text_.substr(at_);
  const std::string_view cell = rest.substr(0, rest.find_first_of(std::string{separator_, '\n', '\r'}));
  at_ += cell.size();
  return trim(cell);
}

std::string_view CsvReader::simple_row() const {
  constexpr size_t longest_simple_row = 1024;
  const std::string_view rest = text_.substr(at_, longest_simple_row);
  const size_t end = rest.find('\n');
  if (end == std::string_view::npos) {
    return {};
  }
  const std::string_view row = rest.substr(0, end + 1);
  const bool has_lone_return = end > 0 && row.find('\r') < end - 1;
  return has_lone_return || row.find('"') != std::string_view::npos ? std::string_view() : row;
}

void CsvReader::split_simple_row(std::string_view row) {
  at_ += row.size();
  row.remove_suffix(row.size() > 1 && row[row.size() - 2] == '\r' ? 2 : 1);
  for (size_t start = 0, stop = 0; start <= row.size(); start = stop + 1) {
    stop = std::min(row.find(separator_, start), row.size());
    std::string_view& cell = cells_.emplace_back(row.data() + start, stop - start);
    if (const bool is_bare = cell.empty() || (cell.front() > '\'' && cell.back() > ' '); !is_bare) {
      cell = without_formula_guard(trim(cell));
    }
  }
}

void CsvReader::skip_rows_alike_through(size_t place) {
  const std::string_view current = text_.substr(row_start_, at_ - row_start_);
  size_t size = 0;
  for (size_t cell = 0; cell <= place; ++cell) {
    const size_t end = current.find(separator_, size);
    if (end == std::string_view::npos) {
      return;
    }
    size = end + 1;
  }
  // If a quote made us miscount the cells, the start has that quote, and no simple row starts so.
  const std::string_view start = current.substr(0, size);
  while (text_.substr(at_).starts_with(start)) {
    const std::string_view row = simple_row();
    if (row.empty()) {
      return;
    }
    at_ += row.size();
  }
}

bool CsvReader::next() {
  cells_.clear();
  if (!unescaped_.empty()) {
    unescaped_.clear();
  }
  row_start_ = at_;
  if (const std::string_view row = simple_row(); !row.empty()) {
    split_simple_row(row);
    return true;
  }
  for (bool more = at_ < text_.size(); more; at_ = std::min(at_ + 1, text_.size())) {
    while (at_ < text_.size() && text_[at_] == ' ') {
      ++at_;
    }
    const std::string_view cell = at_ < text_.size() && text_[at_] == '"' ? read_quoted() : read_plain();
    cells_.push_back(without_formula_guard(cell));
    more = at_ < text_.size() && text_[at_] == separator_;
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

}  // namespace regressbot::formats
