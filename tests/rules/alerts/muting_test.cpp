#include "rules/alerts/muting.h"

#include <vector>

#include "tests/support/checks.h"
#include "tests/support/fake_clock.h"

namespace regressbot::testing {

TEST_CASE("the mute that lasts longest counts, whether a command or the config made it") {
  const auto day = [](int number) { return FakeClock::start + std::chrono::days(number); };
  const Alert alert{.id = AlertId{3}, .source = "ci", .findings = {{.subject = {"", "app", "pays"}}}};
  const std::vector<Mute> mutes{{.glob = "pay*", .until = day(4), .reason = "by glob"},
                                {.alert = alert.id, .until = day(2), .reason = "by number"},
                                {.glob = "refunds", .until = day(9), .reason = "of another test"}};
  const auto reason = [&](std::optional<TimePoint> in_config, TimePoint now) {
    return rules::longest_mute(alert, alert.findings[0], {.mute_until = in_config}, mutes, now).value_or(Mute{}).reason;
  };
  CHECK(reason(std::nullopt, day(0)) == "by glob");
  CHECK(reason(day(3), day(0)) == "by glob");
  CHECK(reason(day(5), day(0)) == "mute_until in the config");
  CHECK(reason(day(3), day(4)) == "");
}

}  // namespace regressbot::testing
