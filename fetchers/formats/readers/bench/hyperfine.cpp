#include "core/json.h"
#include "fetchers/formats/names.h"
#include "fetchers/formats/readers/bench/measurements.h"
#include "fetchers/formats/readers/readers.h"
#include "fetchers/formats/scan/json.h"

namespace regressbot::formats {
namespace {

bool is_hyperfine(const FileHead& file_head) {
  return file_head.keys.contains("results/command") && file_head.keys.contains("results/mean");
}

// Exit codes are not looked at: hyperfine writes a failing command's times only when told to ignore the failure.
void read_hyperfine(TextStream& text, ReportBuilder& builder) {
  Target target{.name = benchmark_target_name("", builder), .benchmark = true};
  scan_json(text, builder, [&](std::string_view path, const Json& object) {
    if (path == "results") {
      const std::string time = json_text(object, object.contains("median") ? "median" : "mean");
      builder.add_case(target.cases, measured_case(stable_name(json_text(object, "command")), time, 1, builder));
    }
    return true;
  });
  builder.add_target(std::move(target));
}

}  // namespace

const Format hyperfine_format{"hyperfine", Syntax::json, is_hyperfine, read_hyperfine};

}  // namespace regressbot::formats
