#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/limits.h"
#include "core/model/report.h"
#include "fetchers/formats/errors.h"

namespace regressbot::formats {

struct ReadOptions {
  std::string name;    // the file or URL, without credentials: errors give it, and a nameless target is named after it
  std::string format;  // empty: recognise it from the content
  std::string target;  // names a target that the input does not name, in place of `name`
  Limits limits;
  // If set, gives the variant of each report in a folder or archive from its path there; "" for none.
  std::function<std::string(std::string_view path)> variant_of;

  // If set, a single file may give it targets that are finished while it is still being read, in order. The report then
  // has only the rest, which is at least the last.
  std::function<void(Target)> take_target;
};

// Fills the start of the buffer and returns how many bytes it gave; 0 at the end.
using ByteStream = std::function<size_t(std::span<char>)>;

// Reads a report in any format, or a zip, tar or gzip of reports. A valid report may hold no results.
// Throws InputError, naming the input, place and cause, for anything that is not a whole report; see errors.h.
// Give the pages of a ResultStore export as one input, one after the other: a target can span several.
Report read_report(std::string_view bytes, const ReadOptions& options);
Report read_report(const ByteStream& stream, const ReadOptions& options);

std::vector<std::string> format_names();

}  // namespace regressbot::formats
