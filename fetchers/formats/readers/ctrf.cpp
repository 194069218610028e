#include "core/json.h"
#include "core/pattern.h"
#include "core/text.h"
#include "fetchers/formats/names.h"
#include "fetchers/formats/readers/readers.h"
#include "fetchers/formats/scan/json.h"

namespace regressbot::formats {
namespace {

// `suite` is a string in early versions of the format and a list in later ones.
std::string ctrf_target(const Json& test) {
  static const Pattern absolute(R"(^(/|\w:[/\\]))");
  const std::string suite = all_text(json_at(test, "suite"), " > ");
  const std::string file = json_text(test, "filePath");
  return stable_name(!suite.empty() ? suite : absolute.found_in(file) ? std::string(base_name(file)) : file);
}

Case ctrf_case(const Json& test, ReportBuilder& builder) {
  const std::string word = json_text(test, "status");
  Case record{.name = json_text(test, "name"),
              .message = join_message(json_text(test, "message"), json_text(test, "trace")),
              .seconds = seconds_at(builder, test, "duration", TimeUnit::milliseconds),
              .status = word == "other" ? Status::unknown : builder.status(word),
              .file = json_text(test, "filePath"),
              .line = line_at(test, "line")};
  const bool was_retried = json_flag(test, "flaky") || json_number(test, "retries") > 0;
  record.status = record.status == Status::passed && was_retried ? Status::flaky : record.status;
  return record;
}

bool is_ctrf(const FileHead& file_head) {
  const auto& keys = file_head.keys;
  return keys.contains("results/tool/name") ||
         (keys.contains("reportFormat") && contains(file_head.head, "\"CTRF\"")) ||
         (keys.contains("results/tests/name") && keys.contains("results/tests/status"));
}

void read_ctrf(TextStream& text, ReportBuilder& builder) {
  scan_json(text, builder, [&](std::string_view path, const Json& object) {
    if (path != "results/tests") {
      return false;
    }
    builder.add_case(builder.target_named(ctrf_target(object)).cases, ctrf_case(object, builder));
    return true;
  });
}

}  // namespace

const Format ctrf_format{"ctrf", Syntax::json, is_ctrf, read_ctrf};

}  // namespace regressbot::formats
