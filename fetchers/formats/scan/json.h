#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/json_fwd.h"
#include "fetchers/formats/report_builder.h"
#include "fetchers/formats/scan/text_stream.h"

namespace regressbot::formats {

// Gets each object as it closes, with the keys that lead to it, arrays left out: "suites/cases", or "" at the top.
// Returns whether it is done with the object, which is then not kept in its parent.
using JsonVisitor = std::function<bool(std::string_view path, const Json& object)>;

// Streams one JSON document, or several in a row. Throws InputError with the line and the cause.
void scan_json(TextStream& text, const ReportBuilder& builder, const JsonVisitor& visit);

// A time that may be a number or a string.
std::optional<double> seconds_at(ReportBuilder& builder, const Json& object, std::string_view key,
                                 TimeUnit unit = TimeUnit::seconds);

// The number of a line in a source file.
std::optional<int> line_at(const Json& object, std::string_view key);

// The strings in a value of any shape, joined by `separator`.
std::string all_text(const Json& value, std::string_view separator);

}  // namespace regressbot::formats
