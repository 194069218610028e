#include "config/scope.h"

#include <random>

#include "config/config.h"
#include "tests/support/checks.h"

namespace regressbot::testing {

TEST_CASE("the index finds the scopes that a scan of them all finds, in the same order") {
  // Few and odd names, so that most pairs are tried: "a.a" is shown as "a", and some need escapes or look like them.
  const std::vector<std::string> names{"", "a", "b", "a.a", "a/b", "a*", "?", "\\", "a\\", "\\a", "\\*"};
  std::mt19937 random(1);
  const auto any_name = [&] { return names[random() % names.size()]; };
  const auto some_globs = [&](unsigned most) {
    std::vector<std::string> globs(random() % (most + 1));
    for (std::string& glob : globs) {
      glob = random() % 2 == 0 ? any_name() : glob_escape(any_name());
    }
    return globs;
  };
  config::ScopeIndex index;
  for (int i = 0; i < 1000; ++i) {
    index.add({.sources = some_globs(1), .variants = some_globs(1), .targets = some_globs(2), .tests = some_globs(2)});
  }
  for (int i = 0; i < 500; ++i) {
    const std::string source = any_name();
    Subject subject{.variant = any_name()};
    subject.target = i % 10 > 0 ? std::optional(any_name()) : std::nullopt;
    subject.test = i % 10 > 1 ? std::optional(any_name()) : std::nullopt;
    std::vector<size_t> scanned;
    for (size_t place = 0; place < index.all().size(); ++place) {
      if (index.all()[place].fits(source, subject)) {
        scanned.push_back(place);
      }
    }
    REQUIRE(index.fitting(source, subject) == scanned);
  }
}

TEST_CASE("the last override wins, whether it names the test or has a wildcard") {
  const auto confirm_under = [](const std::string& first, const std::string& last) {
    const std::string toml =
        "[[override]]\n" + first + "\nslower.confirm = 5\n[[override]]\n" + last + "\nslower.confirm = 7";
    return config::parse_config(toml, "bot.toml").rules.settings_for("ci", {"", "app", "pays"}).slower.confirm;
  };
  CHECK(confirm_under("test = 'pays'", "test = 'p*'") == 7);
  CHECK(confirm_under("test = 'p*'", "test = 'pays'") == 7);
  CHECK(confirm_under("target = 'app'\ntest = 'pays'", "target = 'app'") == 7);
  CHECK(confirm_under("test = 'pays'", "test = 'pay'") == 5);
}

}  // namespace regressbot::testing
