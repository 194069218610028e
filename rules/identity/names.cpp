#include "rules/identity/names.h"

#include <algorithm>
#include <array>
#include <cctype>

#include <fmt/core.h>

#include "core/text.h"

namespace regressbot::rules {
namespace {

struct Simplification {
  std::string_view sign;  // a name without this text cannot fit, which saves trying the pattern
  Pattern pattern;
  std::string_view replacement;
};

std::optional<std::string> simplified(std::string_view name, std::span<const Simplification> table) {
  std::optional<std::string> changed;
  for (const Simplification& row : table) {
    if (contains(name, row.sign) && row.pattern.found_in(name)) {
      changed = row.pattern.replace_all(changed.value_or(std::string(name)), row.replacement);
    }
  }
  return changed;
}

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

// Cases are numbered anew when one is added before them. A number that is all there is to a case stays.
std::string without_case_number(std::string_view test) {
  static const std::array table{
      // pytest calls a value that has no short form after its argument and its place: "[styles3-red]".
      Simplification{"-", Pattern(R"(([\[-][A-Za-z_]\w*?)\d+\b)"), R"(\1#)"},
      // JUnit 4 and 5: "adds[3: red]" and "adds(String)[3] red".
      Simplification{"[", Pattern(R"(\[\d+(: |\] ))"), R"([#\1)"}};
  const size_t open = std::min(test.find('['), test.size());
  return std::string(test.substr(0, open)) +
         simplified(test.substr(open), table).value_or(std::string(test.substr(open)));
}

}  // namespace

std::string rewritten(std::string_view name, std::span<const config::Rewrite> rewrites) {
  std::string changed(name);
  for (const config::Rewrite& rewrite : rewrites) {
    changed = rewrite.pattern.replace_all(std::move(changed), rewrite.replacement);
  }
  return changed.empty() ? std::string(name) : changed;
}

std::optional<std::string> without_object_ids(std::string_view test) {
  static const std::array table{
      // Java: "shop.Codec@1e3779b1", "[B@6d06d69c", "[Ljava.lang.String;@4e25154f" and lambdas.
      Simplification{"$$Lambda", Pattern(R"(\$\$Lambda(?:\$\d+)?/(?:0x)?[0-9a-f]+@[0-9a-f]+)"), "$$Lambda@…"},
      Simplification{"@", Pattern(R"(((?:[A-Z][\w$]*|;))@[0-9a-f]{5,8}($|[^\w.]|\.(?:$|\W)))"), R"(\1@…\2)"},
      // Python's "<Cart object at 0x7f3a…>", Ruby's "#<Cart:0x0000…>" and Go's pointers.
      Simplification{"0x", Pattern(R"(( at |#<[\w:]+:)0x[0-9a-fA-F]{8,16}\b)"), R"(\10x…)"},
      Simplification{"0xc0", Pattern(R"(0xc0[0-9a-f]{8}\b)"), "0x…"}};
  return simplified(test, table);
}

std::optional<std::string> without_worker_number(std::string_view target) {
  static const std::array table{Simplification{"rspec", Pattern(R"(^(rspec)\d+$)"), R"(\1)"},
                                Simplification{"Gradle", Pattern(R"(^(Gradle Test Executor) \d+$)"), R"(\1)"}};
  return simplified(target, table);
}

std::string lasting_name(std::string_view name) {
  static const std::array table{
      // Karma: "Chrome Headless 140.0.0.0 (Linux x86_64)", with underscores in a class name.
      Simplification{"(",
                     Pattern(R"(((?:Chrom(?:e|ium)|Firefox|Safari|Edge|Opera|Electron|PhantomJS|IE))"
                             R"((?:[ _]?(?:Headless|Mobile))?)[ _]\d[\d._]*[ _]?\([^)]*\))"),
                     R"(\1)"},
      Simplification{"[It] ", Pattern(R"( \[[^\[\]]*\]$)"), ""},        // Ginkgo's labels
      Simplification{"(line ", Pattern(R"(\(line \d+\))"), "(line)"}};  // Rust's doctests
  const std::string stored = without_object_ids(name).value_or(without_worker_number(name).value_or(std::string(name)));
  return without_case_number(simplified(stored, table).value_or(stored));
}

size_t places_moved(std::string_view one, std::string_view other) {
  static const Pattern place(R"([A-Za-z_](\d{1,9})\]?$)");
  const auto places_in = [](std::string_view name) {
    std::vector<int64_t> places;
    for (const std::string_view parameter : split(name.substr(std::min(name.find('['), name.size())), '-')) {
      places.push_back(parse_integer(place.capture(parameter).value_or("")).value_or(0));
    }
    return places;
  };
  const std::vector<int64_t> before = places_in(one);
  const std::vector<int64_t> after = places_in(other);
  int64_t furthest = 0;
  for (size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
    furthest = std::max(furthest, std::abs(before[i] - after[i]));
  }
  return static_cast<size_t>(furthest);
}

bool is_unnamed_parameter(std::string_view test) {
  static const Pattern numbered(R"((^|\.)\[\d+\] )");
  return numbered.found_in(test);
}

bool is_set_up_name(std::string_view test, std::string_view target) {
  static const Pattern made_up(
      R"((^|\.)(initializationError|executionError|classMethod|failed to execute tests)$)"   // JUnit, Gradle
      R"(|(^|\.)(setUp|tearDown)(Class|Module)\b|\._FailedTest\.)"                           // unittest
      R"(|(^|\.)TestMain$|\[(build|setup) failed\]|\[(Synchronized)?(Before|After)Suite\])"  // Go, Ginkgo
      R"(|^(PHPUnit.*\.)?(Error|Warning)$)"                                                  // PHPUnit
      R"(|^Test suite failed to run|Test execution failure: could be caused by test hooks)"  // Jest
      R"(|.(before|after) (all|each). hook|[Uu]ncaught error (was detected )?outside)");     // Mocha, Cypress
  // Surefire, Vitest and pytest name it after the class, file or module.
  return shown_name(test) == module_of(test, target) || made_up.found_in(test);
}

std::string_view module_of(std::string_view test, std::string_view target) {
  static const Pattern catch_all(R"(^(py\.?test|nosetests|nose2-junit|rspec|minitest|TestSuite|Surefire suite)$)");
  if (!catch_all.found_in(target)) {
    return target;
  }
  // Python and Ruby have classes within a file, which is the module.
  static const Pattern file(R"(^((?:[^.]+\.)*?(?:test_[^.]+|[^.]+_(?:test|spec)))(?:\.|$))");
  const std::string_view path = test.substr(0, test.find_first_of("[( "));
  const std::optional<std::string> in_file = file.capture(path);
  const size_t end = in_file ? in_file->size() : path.rfind('.');
  return end == std::string_view::npos ? target : test.substr(0, end);
}

std::string_view module_of(const Subject& subject) {
  return !subject.target ? "" : subject.test ? module_of(*subject.test, *subject.target) : *subject.target;
}

std::optional<std::string> propose_rewrite(std::string_view one, std::string_view other) {
  auto start = static_cast<size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
  while (start > 0 && is_in_word(one[start - 1]) && std::isxdigit(static_cast<unsigned char>(one[start - 1])) != 0) {
    --start;
  }
  const std::string_view head = one.substr(0, start);
  one.remove_prefix(start);
  other.remove_prefix(start);
  auto tail =
      static_cast<size_t>(std::mismatch(one.rbegin(), one.rend(), other.rbegin(), other.rend()).first - one.rbegin());
  while (tail > 0 && is_in_word(one[one.size() - tail])) {
    --tail;
  }
  const std::string both = fmt::format("{}{}", one.substr(0, one.size() - tail), other.substr(0, other.size() - tail));
  static const std::array kinds{Pattern(R"(^\d+$)"), Pattern(R"(^[0-9a-f]+$)"), Pattern(R"(^\w+$)"),
                                Pattern(R"(^[\w./:-]+$)")};
  const auto kind = std::ranges::find_if(kinds, [&](const Pattern& each) { return each.found_in(both); });
  // The text before it keeps the rewrite from other names. Quotes would end TOML's string.
  static const Pattern last_words(R"([ !#-&(-\[\]-~]{1,24}$)");
  const std::optional<std::string> before = last_words.capture(head);
  if (kind == kinds.end() || !before) {
    return std::nullopt;
  }
  static const Pattern special(R"([.^$|?*+()\[\]{}])");
  const std::string& expression = kind->expression();
  return fmt::format("rewrite = [{{ pattern = '{}{}', with = '{}N' }}]", special.replace_all(*before, R"(\\\0)"),
                     expression.substr(1, expression.size() - 2), *before);
}

}  // namespace regressbot::rules
