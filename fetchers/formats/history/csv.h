#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace regressbot::formats {

// One cell, quoted if it must be. Text that a spreadsheet would run as a formula gets an apostrophe in front,
// which CsvReader takes off again.
std::string csv_cell(std::string_view text);

// RFC 4180 with any separator and any line ends. Spaces around a cell are dropped unless they are inside its quotes.
class CsvReader {
 public:
  CsvReader(std::string_view text, char separator) : text_(text), separator_(separator) {}

  // Reads the next row; false at the end. Throws InputError, without a place, on a quote that is never closed.
  bool next();

  // Passes over rows that follow and start just as the current one does, up to and with that cell. It may stop early.
  // This is several times quicker than reading them.
  void skip_rows_alike_through(size_t place);

  // Valid until `next`.
  const std::vector<std::string_view>& cells() const { return cells_; }

  // Where in the text the current row starts, and where the next will.
  size_t row_start() const { return row_start_; }
  size_t position() const { return at_; }
  void seek(size_t position) { at_ = position; }

  // Of the current row, from 1. It counts from the start of the text, so it is for error messages only.
  size_t line() const;

 private:
  // The next row with its line end, if it is short and has no quotes; else empty. Such a row is read the quick way.
  std::string_view simple_row() const;
  void split_simple_row(std::string_view row);
  std::string_view read_quoted();
  std::string_view read_plain();

  std::string_view text_;
  char separator_;
  size_t at_ = 0;
  size_t row_start_ = 0;
  std::vector<std::string_view> cells_;
  std::deque<std::string> unescaped_;
};

}  // namespace regressbot::formats
