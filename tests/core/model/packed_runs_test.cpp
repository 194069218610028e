#include "core/model/packed_runs.h"

#include "core/errors.h"
#include "tests/support/checks.h"

namespace regressbot::testing {
namespace {

// No field has its default, so one that is not packed shows.
Run run_with_every_field() {
  const TimePoint time = *parse_time("2026-12-01T03:00:00.5Z");
  const Case record{"größe", "no route", 1.25, 2, Status::flaky, true, true, true, true, "dns.cc", 12, "size"};
  const Target target{"net",
                      "linux",
                      {record},
                      Status::failed,
                      "crash",
                      "https://ci.example/net",
                      3.5,
                      true,
                      false,
                      true,
                      Repeats::guessed,
                      Runner::maven,
                      "",
                      true,
                      {"out", "linux"},
                      "pixel",
                      UINT64_MAX,
                      ShownRows{26, 50, 258}};
  const Report report{"junit", {target},         {"a warning"}, false, "b.xml: cut", {{{"mac"}, "empty"}},
                      {"out"}, {"7", time, "c1"}};
  return {"41", time, "c0ffee", "topic", "https://ci.example/41", "2", "arm", report, true,
          true, true, "broke",  3,       {12, "base", "head"},    2,   "key"};
}

std::string packed(const Run& run) {
  RunPacker packer(false);
  packer.add(run);
  return packer.take();
}

}  // namespace

TEST_CASE("a packed run comes back whole") {
  const Run sent = run_with_every_field();
  CHECK(RunUnpacker(packed(sent), {}).first() == sent);
}

TEST_CASE("a packed run that is cut at any length is refused") {
  const std::string bytes = packed(run_with_every_field());
  for (size_t length = 0; length < bytes.size(); ++length) {
    CHECK_THROWS_AS(RunUnpacker(std::string_view(bytes).substr(0, length), {}).first(), InputError);
  }
}

TEST_CASE("a packed run is held to the server's limits, and its links lose their credentials") {
  Run run = run_with_every_field();
  run.url = "https://user:secret@ci.example/41";
  run.report.targets[0].cases.resize(3, run.report.targets[0].cases[0]);
  const std::string bytes = packed(run);
  CHECK(RunUnpacker(bytes, {}).first().url == "https://ci.example/41");
  CHECK_CONTAINS(error_of([&] { RunUnpacker(bytes, {.tests = 2}).first(); }), "limits.tests");
  CHECK_CONTAINS(error_of([&] { RunUnpacker(bytes, {.name_size = 4}).first(); }), "limits.name_size");
}

}  // namespace regressbot::testing
