#include <set>
#include <utility>

#include "core/json.h"
#include "core/pattern.h"
#include "fetchers/formats/names.h"
#include "fetchers/formats/readers/readers.h"
#include "fetchers/formats/scan/json.h"

namespace regressbot::formats {
namespace {

Case gbench_case(const Json& row, std::string name, ReportBuilder& builder) {
  if (json_flag(row, "error_occurred")) {
    return {.name = std::move(name), .message = json_text(row, "error_message"), .status = Status::failed};
  }
  if (json_flag(row, "skipped")) {
    return {.name = std::move(name), .message = json_text(row, "skip_message"), .status = Status::skipped};
  }
  const std::string unit = json_text(row, "time_unit");
  const std::optional<double> scale = parse_seconds("1" + (unit.empty() ? "ns" : unit));
  const std::optional<double> amount = seconds_at(builder, row, row.contains("real_time") ? "real_time" : "cpu_time");
  return {.name = std::move(name),
          .seconds = amount && scale ? std::optional(*amount * *scale) : std::nullopt,
          .status = Status::passed};
}

bool is_gbench(const FileHead& file_head) {
  const auto& keys = file_head.keys;
  return keys.contains("benchmarks/real_time") || keys.contains("benchmarks/cpu_time") ||
         keys.contains("context/mhz_per_cpu") || (keys.contains("context") && keys.contains("benchmarks"));
}

void read_gbench(TextStream& text, ReportBuilder& builder) {
  // Versions without `run_type` mark their statistics only by name.
  static const Pattern not_a_time("_(stddev|cv|BigO|RMS)$");
  std::vector<Case> cases;
  std::set<std::string> measured;
  scan_json(text, builder, [&](std::string_view path, const Json& object) {
    if (path.empty()) {
      const std::string program(base_name(json_text(json_at(object, "context"), "executable")));
      builder.add_target({.name = stable_name(program), .cases = std::exchange(cases, {}), .benchmark = true});
      measured.clear();
    }
    if (path != "benchmarks") {
      return false;
    }
    const std::string type = json_text(object, "run_type");
    const std::string name = json_text(object, type == "aggregate" ? "run_name" : "name");
    // Statistics only repeat the rows above them, unless those were left out: then the median stands for them.
    const bool counts = type == "aggregate"
                            ? json_text(object, "aggregate_name") == "median" && !measured.contains(name)
                            : !type.empty() || !not_a_time.found_in(name);
    if (counts) {
      measured.insert(name);
      builder.add_case(cases, gbench_case(object, name, builder));
    }
    return true;
  });
}

}  // namespace

const Format gbench_format{"gbench", Syntax::json, is_gbench, read_gbench};

}  // namespace regressbot::formats
