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

Case ctrf_case(const Json& test, Reading& reading) {
  const std::string word = json_text(test, "status");
  Case record{.name = json_text(test, "name"),
              .message = join_message(json_text(test, "message"), json_text(test, "trace")),
              .seconds = seconds_at(reading, test, "duration", TimeUnit::milliseconds),
              .status = word == "other" ? Status::unknown : reading.status(word)};
  const bool was_retried = json_flag(test, "flaky") || json_number(test, "retries") > 0;
  record.status = record.status == Status::passed && was_retried ? Status::flaky : record.status;
  return record;
}

bool is_ctrf(const Glimpse& glimpse) {
  const auto& keys = glimpse.keys;
  return keys.contains("results/tool/name") || (keys.contains("reportFormat") && contains(glimpse.head, "\"CTRF\"")) ||
         (keys.contains("results/tests/name") && keys.contains("results/tests/status"));
}

void read_ctrf(TextStream& text, Reading& reading) {
  scan_json(text, reading, [&](std::string_view path, const Json& object) {
    if (path != "results/tests") {
      return false;
    }
    reading.add_case(reading.target_named(ctrf_target(object)).cases, ctrf_case(object, reading));
    return true;
  });
}

}  // namespace

const Format ctrf_format{"ctrf", Syntax::json, is_ctrf, read_ctrf};

}  // namespace regressbot::formats
