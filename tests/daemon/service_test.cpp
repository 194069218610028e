#include "daemon/service.h"

#include <sstream>

#include "tests/support/checks.h"
#include "tests/support/fake_clock.h"
#include "tests/support/scratch.h"

namespace regressbot::testing {

TEST_CASE("loops that do not turn are named as stuck, by uptime and not by the calendar") {
  const Scratch folder;
  const config::Config config = config::parse_config("[[source]]\nname = 'ci'\ntype = 'push'\n", folder / "bot.toml");
  CurlHttp http;
  FakeClock clock;
  std::ostringstream console;
  clock.advance(std::chrono::days(9));
  const daemon::Service never_started({config, http, clock, console});
  clock.jump(std::chrono::hours(1));
  clock.advance(std::chrono::minutes(2));
  CHECK(never_started.stuck_loops().empty());
  clock.advance(std::chrono::minutes(2));
  CHECK(join(never_started.stuck_loops(), ", ") == "poller, housekeeper, courier for console");
}

}  // namespace regressbot::testing
