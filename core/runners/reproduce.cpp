#include "core/runners/reproduce.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include <fmt/core.h>

#include "core/pattern.h"
#include "core/runners/test_names.h"
#include "core/secret.h"
#include "core/text.h"
#include "core/utf8.h"

namespace regressbot {
namespace {

// Such a command would not fit in a message, and half of it would be worse than none.
constexpr size_t longest_command = 1500;

std::string regex_literal(std::string text) {
  static const Pattern special(R"([\\^$.|?*+()\[\]{}])");
  return special.replace_all(std::move(text), R"(\\\0)");
}

// A name from a report must not be taken for an option.
std::string path_word(const std::string& path) { return shell_word(path.starts_with('-') ? "./" + path : path); }

std::string pytest_command(const Finding& finding, const std::string& test) {
  if (is_pytest_id(test)) {
    return "pytest " + path_word(test);
  }
  const auto [group, member] = split_qualified(test);
  std::string file = likely_file(finding);
  if (file.ends_with(replace_all(test, ".", "/") + ".py")) {
    return "pytest " + path_word(file);  // a module that could not be imported
  }
  const std::string module = "." + std::filesystem::path(file).stem().string() + ".";
  const std::string dotted = fmt::format(".{}.", group);
  const size_t at = dotted.rfind(module);
  if (at == std::string::npos) {
    // The report gave the file of a base class, or none.
    return member.empty() ? "" : "pytest -k " + shell_word(member.substr(0, member.find('[')));
  }
  return "pytest " +
         path_word(fmt::format("{}::{}{}", file, replace_all(dotted.substr(at + module.size()), ".", "::"), member));
}

std::string go_command(const Subject& subject) {
  const std::string name = go_test_name(subject);
  std::vector<std::string> levels;
  for (const std::string_view level : split(name, '/')) {
    levels.push_back("^" + regex_literal(std::string(level)) + "$");
  }
  return fmt::format("go test -count=1 {} {} {}", shell_word(subject.target->substr(0, subject.target->find(' '))),
                     name.starts_with("Benchmark") ? "-run '^$' -bench" : "-run", shell_word(join(levels, "/")));
}

// The class, and the method unless the report gives a display name in its place.
std::string java_test(const std::string& test, std::string_view between) {
  static const Pattern method(R"(^([A-Za-z_$][\w$]*)(?:$|[(\[{]))");
  const auto [group, member] = split_qualified(test);
  const std::optional<std::string> name = method.capture(member);
  return name ? fmt::format("{}{}{}", group, between, *name) : std::string(group);
}

std::string bazel_command(const std::string& label, const std::string& test) {
  static const Pattern of_a_class(R"(^(?:[a-z]\w*\.)+[A-Z][\w$]*\.)");
  static const Pattern of_googletest(R"(^(?:\w+/)?[A-Z]\w*(?:/\w+)?\.\w+(?:/\w+)?$)");
  static const Pattern of_go(R"((?:^|\.)(Test\w*)(?:/\S*)?$)");
  std::string filter;
  if (test.starts_with("__main__.")) {
    filter = test.substr(test.find('.') + 1);
  } else if (of_a_class.found_in(test)) {
    filter = java_test(test, "#");
  } else if (of_googletest.found_in(test)) {
    filter = test;
  } else if (const std::optional<std::string> function = of_go.capture(test)) {
    filter = "^" + *function + "$";
  }
  return fmt::format("bazel test {}{} --nocache_test_results", shell_word(label),
                     filter.empty() ? "" : " --test_filter=" + shell_word(filter));
}

std::string script_command(const Finding& finding, Runner runner, const std::string& test) {
  const bool is_vitest = runner == Runner::vitest;
  const std::string file = likely_file(finding);
  const std::string prefix = *finding.subject.target + ".";
  const std::string_view name = shown_name(test) != test || !test.starts_with(prefix)
                                    ? shown_name(test)
                                    : std::string_view(test).substr(prefix.size());
  // A path from another machine's root is of no use, and the program matches any part of a path.
  const std::string part = file.starts_with('/') ? std::filesystem::path(file).filename().string() : file;
  // Vitest reports its groups with " > " between them, and matches them with a space.
  const std::string title = is_vitest ? replace_all(trim(name), " > ", " ") : std::string(trim(name));
  return fmt::format("npx {}{} -t {}", is_vitest ? "vitest run" : "jest", part.empty() ? "" : " " + path_word(part),
                     shell_word("^" + regex_literal(title) + "$"));
}

std::string runner_command(const Finding& finding) {
  const Runner runner = runner_of(finding);
  const std::string test = finding.subject.test.value_or("");
  if (test.empty() && runner != Runner::bazel) {
    return "";
  }
  switch (runner) {
    case Runner::bazel:
      return bazel_command(*finding.subject.target, test);
    case Runner::cargo:
      return "cargo test -- --exact " + path_word(std::string(split_qualified(test).member));
    case Runner::ctest:
      return "ctest --test-dir build --output-on-failure -R " +
             shell_word("^" + regex_literal(std::string(shown_name(test))) + "$");
    case Runner::go:
      return go_command(finding.subject);
    case Runner::googletest:
      return "\"$TEST_BINARY\" --gtest_filter=" + shell_word(test);
    case Runner::gradle:
      return "./gradlew test --tests " + shell_word(java_test(test, "."));
    case Runner::jest:
    case Runner::vitest:
      return script_command(finding, runner, test);
    case Runner::maven:
      return "mvn test -Dsurefire.failIfNoSpecifiedTests=false -Dtest=" + shell_word(java_test(test, "#"));
    case Runner::pytest:
      return pytest_command(finding, test);
    case Runner::unknown:
      break;
  }
  return "";
}

std::map<std::string, std::string> placeholders_of(const Finding& finding) {
  const Subject& subject = finding.subject;
  return {{"{test}", std::string(shown_name(subject.test.value_or("")))},
          {"{target}", subject.target.value_or("")},
          {"{variant}", subject.variant},
          {"{file}", likely_file(finding)}};
}

// Quotes that the user put around a placeholder are closed for it, so its value is quoted exactly once.
std::string fill_in(std::string_view custom, const Finding& finding) {
  const std::map<std::string, std::string> values = placeholders_of(finding);
  std::string command;
  std::string quote;
  while (!custom.empty()) {
    const auto value = std::ranges::find_if(values, [&](const auto& each) { return custom.starts_with(each.first); });
    if (value != values.end() && !command.ends_with('$')) {
      if (value->second.empty() && value->first != "{variant}") {
        return "";
      }
      const std::string word = shell_word(value->second);
      command += word == value->second ? word : fmt::format("{0}{1}{0}", quote, word);
      custom.remove_prefix(value->first.size());
      continue;
    }
    const std::string_view piece = custom.substr(0, custom.front() == '\\' && quote != "'" ? 2 : 1);
    if (piece == quote || (quote.empty() && (piece == "'" || piece == "\""))) {
      quote = quote.empty() ? piece : "";
    }
    command += piece;
    custom.remove_prefix(piece.size());
  }
  return redact(command);
}

}  // namespace

std::string shell_word(std::string_view text) {
  static const Pattern plain(R"(^[\w@%+=:,./-]+$)");
  return plain.found_in(text) ? std::string(text) : "'" + replace_all(text, "'", R"('\'')") + "'";
}

std::string reproduce_command(const Finding& finding, std::string_view custom) {
  if (!finding.subject.target) {
    return "";
  }
  const std::string command = custom.empty() ? runner_command(finding) : fill_in(custom, finding);
  return command.size() <= longest_command && printable(command) == command ? command : "";
}

std::optional<std::string> fault_in_reproduce(std::string_view custom) {
  static const Pattern placeholder(R"((?:^|[^$])(\{\w+\}))");
  std::string rest(custom);
  for (const auto& [known, value] : placeholders_of({})) {
    rest = replace_all(rest, known, "");
  }
  if (const std::optional<std::string> unknown = placeholder.capture(rest)) {
    return fmt::format("{} is not one of {{test}}, {{target}}, {{variant}} and {{file}}", *unknown);
  }
  return printable(custom) == custom ? std::nullopt : std::optional<std::string>("must be one line");
}

}  // namespace regressbot
