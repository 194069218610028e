#include <map>

#include <fmt/core.h>

#include "core/json.h"
#include "core/pattern.h"
#include "fetchers/formats/names.h"
#include "fetchers/formats/readers/bench/measurements.h"
#include "fetchers/formats/readers/readers.h"
#include "fetchers/formats/scan/json.h"

namespace regressbot::formats {
namespace {

struct DotnetBenchmark {
  std::string type;
  std::string job;
  Case record;
};

// From "Cart.Adds: ShortRun(LaunchCount=1) [Size=10]". A job without a name is "Job-" and random letters.
std::string dotnet_job(const std::string& display_info) {
  static const Pattern settings(R"(: Job-[A-Z]+\((.*?)\)(?: \[|$))");
  static const Pattern name(R"(: (.+?)(?:\(| \[|$))");
  return settings.capture(display_info).value_or(name.capture(display_info).value_or(""));
}

DotnetBenchmark dotnet_benchmark(const Json& object, ReportBuilder& builder) {
  const std::string type = qualified_name(json_text(object, "Namespace"), json_text(object, "Type"));
  const std::string parameters = json_text(object, "Parameters");
  // Long values are shortened in `Parameters`, but not in `FullName`, which early versions lack.
  std::string name = json_text(object, "FullName");
  if (name.empty()) {
    name = json_text(object, "Method") + (parameters.empty() ? "" : "(" + parameters + ")");
  } else if (name.starts_with(type + ".")) {
    name.erase(0, type.size() + 1);
  }
  const Json& statistics = json_at(object, "Statistics");
  const std::string time = json_text(statistics, statistics.contains("Median") ? "Median" : "Mean");
  Case record = measured_case(std::move(name), time, 1e-9, builder);
  if (statistics.is_null()) {
    record.status = Status::failed;
    record.message = "it has no measurements: it threw, or did not build";
  }
  return {type, dotnet_job(json_text(object, "DisplayInfo")), std::move(record)};
}

bool is_benchmarkdotnet(const FileHead& file_head) {
  return file_head.keys.contains("HostEnvironmentInfo") || file_head.keys.contains("Benchmarks/Statistics");
}

void read_benchmarkdotnet(TextStream& text, ReportBuilder& builder) {
  std::vector<DotnetBenchmark> benchmarks;
  std::map<std::pair<std::string, std::string>, size_t> jobs;  // how many measured each type and name
  scan_json(text, builder, [&](std::string_view path, const Json& object) {
    if (path == "Benchmarks") {
      const DotnetBenchmark& added = benchmarks.emplace_back(dotnet_benchmark(object, builder));
      builder.count_target(added.type);
      ++jobs[{added.type, added.record.name}];
    }
    return path != "Benchmarks/Statistics";
  });
  for (DotnetBenchmark& each : benchmarks) {
    if (jobs[{each.type, each.record.name}] > 1 && !each.job.empty()) {
      each.record.name += fmt::format(" [{}]", each.job);
    }
    Target& target = builder.target_named(each.type);
    target.benchmark = true;
    builder.add_case(target.cases, std::move(each.record));
  }
}

}  // namespace

const Format benchmarkdotnet_format{"benchmarkdotnet", Syntax::json, is_benchmarkdotnet, read_benchmarkdotnet};

}  // namespace regressbot::formats
