#include "daemon/housekeeper.h"

#include <map>

#include <fmt/core.h>

#include "core/errors.h"
#include "tests/support/checks.h"
#include "tests/support/fake_clock.h"

namespace regressbot::testing {
namespace {

struct Household {
  explicit Household(const std::string& toml) : config(config::parse_config(toml, "regressbot.toml")) {}

  // Returns the most sweeps that one tick had.
  int live_for(Duration span) {
    int busiest = 0;
    for (Duration lived{}; lived < span; lived += daemon::Housekeeper::tick) {
      const int before = all_sweeps;
      error_of([&] { housekeeper.do_what_is_due(); });
      busiest = std::max(busiest, all_sweeps - before);
      clock.advance(daemon::Housekeeper::tick);
    }
    return busiest;
  }

  bool sweep(const config::Source& source) {
    ++all_sweeps;
    ++sweeps[source.name];
    if (source.name == "damaged") {
      throw Error("damaged");
    }
    return source.name != "unpolled";
  }

  config::Config config;
  FakeClock clock;
  int all_sweeps = 0;
  std::map<std::string, int> sweeps;
  std::map<std::string, int> retentions;
  daemon::Housekeeper housekeeper{config,
                                  clock,
                                  {.sweep = std::bind_front(&Household::sweep, this),
                                   .apply_retention = [this](const config::Source& s) { ++retentions[s.name]; }}};
};

std::string source_named(const std::string& name) {
  return fmt::format("[[source]]\nname = '{}'\ntype = 'push'\n", name);
}

}  // namespace

TEST_CASE("a source is swept every few seconds and trimmed every hour, whatever the calendar does") {
  Household house(source_named("ci"));
  house.live_for(std::chrono::minutes(1));
  CHECK(house.sweeps["ci"] == 30);
  CHECK(house.retentions["ci"] == 1);
  house.clock.jump(-std::chrono::days(3));
  house.live_for(std::chrono::hours(1));
  CHECK(house.retentions["ci"] == 2);
}

TEST_CASE("the sweeps of many sources are spread thin, but a hasty source is still looked at often") {
  std::string toml = source_named("settling") + "settle = '1s'\n" + source_named("anxious");
  for (int number = 0; number < 498; ++number) {
    toml += source_named(fmt::format("idle{}", number));
  }
  Household house(toml + "[[override]]\nsource = 'anxious'\nstale.after = '2s'\n");
  CHECK(house.live_for(std::chrono::minutes(1)) <= 7);
  CHECK(house.sweeps["idle7"] == 2);
  CHECK(house.sweeps["settling"] == 240);
  CHECK(house.sweeps["anxious"] == 120);
}

TEST_CASE("a sweep that is put off is asked for again, and one that fails starves no other") {
  Household house(source_named("damaged") + source_named("well") + source_named("unpolled"));
  house.live_for(std::chrono::seconds(10));
  CHECK(house.sweeps["damaged"] == 5);
  CHECK(house.sweeps["well"] == 5);
  CHECK(house.sweeps["unpolled"] > 30);
}

}  // namespace regressbot::testing
