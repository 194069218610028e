#include <cmath>

#include <rapidcheck.h>

#include "core/crypto.h"
#include "core/model/catalog.h"
#include "core/model/results.h"
#include "core/time.h"
#include "core/url.h"
#include "tests/support/checks.h"

namespace regressbot::testing {

TEST_CASE("times are read with any zone and written in UTC") {
  CHECK(format_time(*parse_time("2026-12-01T05:30:00.123456789+02:30")) == "2026-12-01T03:00:00.123Z");
  CHECK(format_time(*parse_time("2026-12-01 03:00 UTC")) == "2026-12-01T03:00:00Z");
  CHECK(format_time(*parse_time("9999-01-01")) == "9999-01-01T00:00:00Z");
  CHECK(format_time(*parse_time("2026-12-01T05:30+0230")) == "2026-12-01T03:00:00Z");
  CHECK(format_time(*parse_time("2026-12-01T01:00:00-02")) == "2026-12-01T03:00:00Z");
  CHECK_FALSE(parse_time("2026-12-01T03:00:00/Z"));
  CHECK_FALSE(parse_time("2026-12-01T25:61:00+02:00"));
  CHECK_FALSE(parse_time("2026-13-01"));
  CHECK_FALSE(parse_time("01/02/2026"));
}

TEST_CASE("lengths of time are read and written as people write them") {
  CHECK(parse_seconds("1h 2m") == 3720);
  CHECK(parse_seconds("1100ms") == 1.1);
  CHECK_FALSE(parse_seconds("5"));
  CHECK_FALSE(parse_seconds("-5s"));
  CHECK(format_seconds(0.25) == "250 ms");
  CHECK(format_seconds(0.9999) == "1 s");
  CHECK(format_seconds(119.7) == "2m");
  CHECK(format_seconds(8.4e-7) == "840 ns");
}

TEST_CASE("a URL loses its credentials before it is shown") {
  CHECK(without_credentials("https://me:pw@CI.example:443/a b?page=2&access_token=abc") ==
        "https://ci.example/a%20b?page=2");
  CHECK(without_credentials("javascript:alert(1)").empty());
  CHECK(resolve_url("https://ci.example/a/b?page=1", "?page=2") == "https://ci.example/a/b?page=2");
  CHECK_FALSE(resolve_url("https://ci.example/", "file:///etc/passwd"));
  CHECK_FALSE(same_origin("https://ci.example/", "https://ci.example:8443/"));
}

TEST_CASE("stored hashes are the same in every release") { CHECK(stable_hash("") == 0x2D06800538D394C2); }

TEST_CASE("a stored time keeps seven digits, and storing it again changes nothing") {
  CHECK(Elapsed(1234.567).seconds() == 1234.567);
  CHECK(Elapsed(3.5e-10).seconds() == 3.5e-10);
  CHECK(Elapsed(0.0).has_value());
  CHECK_FALSE(Elapsed(-1.0).has_value());
  CHECK(rc::check([](uint32_t digits) {
    const double seconds = (digits + 1.0) * std::pow(10, -*rc::gen::inRange(3, 9));
    const Elapsed stored(seconds);
    RC_ASSERT(std::abs(stored.seconds() - seconds) <= 1e-6 * seconds);
    RC_ASSERT(Elapsed(stored.seconds()) == stored);
  }));
}

TEST_CASE("a catalog gives a name the same id in any order, and another under another parent") {
  Catalog catalog;
  const TestId target = catalog.find_or_add(catalog.find_or_add(no_test, "linux"), "net");
  for (int i = 0; i < 5000; ++i) {
    catalog.find_or_add(target, std::to_string(i));
  }
  CHECK(catalog.find_or_add(target, "4500") == 4502);
  CHECK(catalog.find({.variant = "linux", .target = "net", .test = "7"}) == 9);
  CHECK(catalog.find({.variant = "mac", .target = "net", .test = "7"}) == no_test);
  CHECK(catalog.subject_of(4502) == Subject{"linux", "net", "4500"});
}

TEST_CASE("short names under neighbouring parents are all different tests") {
  Catalog catalog;
  const TestId variant = catalog.find_or_add(no_test, "");
  std::vector<TestId> targets;
  targets.reserve(40);
  for (int target = 0; target < 40; ++target) {
    targets.push_back(catalog.find_or_add(variant, "db" + std::to_string(target)));
  }
  for (const TestId target : targets) {
    for (int query = 0; query < 100; ++query) {
      for (const std::string& name : {std::to_string(query), "q" + std::to_string(query)}) {
        const TestId fresh = catalog.next_id();
        REQUIRE(catalog.find_or_add(target, name) == fresh);
      }
    }
  }
}

TEST_CASE("the key of a name is the same in every release") {
  CHECK(NameKey::of(7, "") == NameKey{.hash = 0x6001C324468D497F, .more_hash = 0x014798D8, .parent = 7});
}

}  // namespace regressbot::testing
