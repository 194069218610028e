#include <fmt/core.h>

#include "tests/fetchers/formats/outline.h"

namespace regressbot::testing {
namespace {

// A test for each letter, which fails if it is a capital.
std::string report_of(std::string_view letters, double seconds, std::string_view properties = "") {
  std::string cases(properties);
  for (const char letter : letters) {
    cases += fmt::format("<testcase name='{}' time='{}'>{}</testcase>", to_lower({&letter, 1}), seconds,
                         letter < 'a' ? "<failure/>" : "");
  }
  return suite_of(cases);
}

// Of a zip of these files, each with times of its own.
std::string variants_of(const NamedFiles& tests_by_path) {
  NamedFiles files;
  for (const auto& [path, letters] : tests_by_path) {
    files.emplace_back(path, report_of(letters, static_cast<double>(files.size() + 1)));
  }
  std::vector<std::string> variants;
  for (const Target& target : read_bytes(zip_of(files)).targets) {
    variants.push_back(target.variant.empty() ? "-" : target.variant);
  }
  return join(variants, " ");
}

}  // namespace

TEST_CASE("folders and files with the same tests are variants, and shards are not") {
  CHECK(variants_of({{"out/linux/j.xml", "abc"}, {"out/mac/j.xml", "abd"}}) == "linux mac");
  CHECK(variants_of({{"py311.xml", "abc"}, {"py312.xml", "abc"}}) == "py311 py312");
  CHECK(variants_of({{"linux/j.xml", "ABCD"}, {"mac/j.xml", "ab"}}) == "linux mac");
  CHECK(variants_of({{"1/j.xml", "abcx"}, {"2/j.xml", "defx"}}) == "- -");
  CHECK(variants_of({{"linux-1/j.xml", "ab"}, {"linux-2/j.xml", "cd"}, {"mac-1/j.xml", "ab"}, {"mac-2/j.xml", "cd"}}) ==
        "linux linux mac mac");
  CHECK(variants_of({{"linux/new/j.xml", "ab"}, {"linux/old/j.xml", "ab"}, {"mac/new/j.xml", "ab"}}) ==
        "linux/new linux/old mac");
  CHECK(variants_of({{"app/debug/j.xml", "ab"}, {"app/release/j.xml", "ab"}, {"lib/test/j.xml", "cd"}}) ==
        "debug release -");
}

TEST_CASE("Android's devices are variants, in one file or in several") {
  const auto on = [](std::string_view device, double seconds) {
    return report_of("ab", seconds,
                     fmt::format("<properties><property name='device' value='{}'/></properties>", device));
  };
  for (const std::string& bytes :
       {"<testsuites>" + on("Pixel", 1) + on("Tablet", 2) + "</testsuites>",
        zip_of({{"TEST-Pixel-app-.xml", on("Pixel", 1)}, {"TEST-Tablet-app-.xml", on("Tablet", 2)}})}) {
    const Report report = read_bytes(bytes);
    CHECK(report.targets.at(0).variant == "Pixel");
    CHECK(report.targets.at(1).variant == "Tablet");
  }
  CHECK(read_bytes(on("Pixel", 1)).targets.at(0).variant.empty());
}

TEST_CASE("a file that runs another's failures again, or copies it, holds later tries") {
  CHECK(untimed_outline(read_bytes(zip_of({{"again.xml", report_of("b", 1)}, {"first.xml", report_of("aB", 2)}}))) ==
        "s failed\n a passed\n b failed\ns passed\n b passed retry\n");
  CHECK(untimed_outline(read_bytes(zip_of({{"all.xml", report_of("ab", 1)}, {"shard/j.xml", report_of("a", 1)}}))) ==
        "s passed\n a passed\n b passed\ns passed\n a passed retry\n");
}

TEST_CASE("a JUnit case has its file and line, or its suite's file") {
  const Report report = read_bytes(
      "<testsuites><testsuite name='s' file='s.js'><testcase name='a'/><testcase name='b' file='b.cc' "
      "line='7'/></testsuite>"
      "<testsuite name='pytest'><testcase name='c' file='c.py' line='0'/></testsuite></testsuites>");
  CHECK(report.targets.at(0).cases.at(0).file == "s.js");
  CHECK(report.targets.at(0).cases.at(1).line == 7);
  CHECK(report.targets.at(1).cases.at(0).line == 1);
}

}  // namespace regressbot::testing
