#include "daemon/cli/output/help.h"

#include <algorithm>
#include <cerrno>

#include <fmt/core.h>

#include "core/text.h"
#include "daemon/cli/commands/commands.h"
#include "daemon/cli/output/terminal.h"

namespace regressbot::cli {
namespace {

constexpr size_t help_width = 100;

// A term, and its meaning wrapped in a column of its own.
void print_entry(const std::string& term, size_t term_width, std::string_view meaning) {
  const size_t margin = term_width + 4;
  std::string start = "  " + paint(Tone::accent, fmt::format("{:<{}}", term, term_width + 2));
  for (const std::string& line : wrap(meaning, std::min(help_width, terminal_width()) - std::min(margin, size_t{30}))) {
    print(start + line);
    start.assign(margin, ' ');
  }
}

}  // namespace

std::string program_name() { return program_invocation_name; }

std::string describe_option(const Option& option) {
  return option.help + (option.choices.empty() ? "" : ": " + join(option.choices, ", ")) +
         (option.fallback.empty() ? "" : " (default: " + option.fallback + ")");
}

void print_overview() {
  print(fmt::format("{} {}.\n", paint(Tone::strong, "regressbot"), tagline));
  print(paint(Tone::strong, "Usage:") + " regressbot [-c FILE | --server URL] COMMAND [OPTIONS]");
  size_t widest = 0;
  for (const Command* command : all_commands()) {
    widest = std::max(widest, command->name.size());
  }
  for (const CommandGroup& group : command_groups()) {
    print_heading(group.title);
    for (const Command& command : group.commands) {
      print_entry(command.name, widest, command.summary);
    }
  }
  print_heading("Exit status");
  for (size_t status = 0; status < exit_meanings.size(); ++status) {
    print_entry(std::to_string(status), 1, exit_meanings.at(status));
  }
  print("\nNew here? Try `regressbot demo`. `regressbot COMMAND --help` gives a command's options and examples,");
  print("and `regressbot --version` the version.");
}

void print_help(const Command& command) {
  print(paint(Tone::strong, "Usage:") + " " + command.usage());
  for (const std::string_view paragraph : split(command.description, '\n')) {
    print();
    std::ranges::for_each(wrap(paragraph, std::min(help_width, terminal_width())), print);
  }
  std::vector<Option> options = command.options;
  options.push_back(config_option());
  size_t widest = 0;
  for (const Option& option : options) {
    widest = std::max(widest, option.usage().size());
  }
  print_heading("Options");
  for (const Option& option : options) {
    print_entry(option.usage(), widest, describe_option(option));
  }
  if (!command.examples.empty()) {
    print_heading("Examples");
  }
  for (const Example& example : command.examples) {
    print(fmt::format("  {}\n  regressbot {}", paint(Tone::faint, "# " + example.purpose), example.arguments));
  }
}

}  // namespace regressbot::cli
