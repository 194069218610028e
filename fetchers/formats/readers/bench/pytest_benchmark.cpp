#include "core/json.h"
#include "fetchers/formats/readers/bench/measurements.h"
#include "fetchers/formats/readers/readers.h"
#include "fetchers/formats/scan/json.h"

namespace regressbot::formats {
namespace {

bool is_pytest_benchmark(const FileHead& file_head) {
  const auto& keys = file_head.keys;
  return keys.contains("benchmarks/stats/median") || (keys.contains("machine_info") && keys.contains("benchmarks"));
}

void read_pytest_benchmark(TextStream& text, ReportBuilder& builder) {
  scan_json(text, builder, [&](std::string_view path, const Json& object) {
    if (path != "benchmarks") {
      return false;
    }
    // "tests/test_cart.py::TestTax::test_adds[8]"
    const std::string id = json_text(object, "fullname");
    const size_t mark = id.find("::");
    const bool has_file = mark != std::string::npos;
    Case record = measured_case(has_file ? id.substr(mark + 2) : json_text(object, "name"),
                                json_text(json_at(object, "stats"), "median"), 1, builder);
    record.file = has_file ? id.substr(0, mark) : "";
    Target& target = builder.target_named(benchmark_target_name(record.file, builder));
    target.benchmark = true;
    builder.add_case(target.cases, std::move(record));
    return true;
  });
}

}  // namespace

const Format pytest_benchmark_format{"pytest-benchmark", Syntax::json, is_pytest_benchmark, read_pytest_benchmark};

}  // namespace regressbot::formats
