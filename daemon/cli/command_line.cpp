#include "daemon/cli/command_line.h"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <iostream>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "core/log.h"
#include "core/text.h"
#include "core/version.h"
#include "daemon/cli/commands/commands.h"
#include "daemon/cli/output/help.h"
#include "daemon/cli/output/terminal.h"
#include "store/database.h"

namespace regressbot::cli {
namespace {

void declare_option(CLI::App& parser, const Option& option) {
  if (option.is_flag()) {
    parser.add_flag(option.name);
    return;
  }
  CLI::Option* declared = parser.add_option(option.name)->required(option.required);
  if (option.many) {
    declared->expected(1, -1)->allow_extra_args(option.is_positional())->take_all();
  }
  if (!option.choices.empty()) {
    declared->check(CLI::IsMember(option.choices));
  }
}

void declare_command(CLI::App& program, const Command& command) {
  CLI::App& parser = *program.add_subcommand(command.name);
  parser.add_option("-c,--config");
  for (const Option& option : command.options) {
    declare_option(parser, option);
  }
  for (const Option& option : command.options) {
    for (const std::string& other : option.excludes) {
      parser.get_option(option.name)->excludes(other);
    }
  }
}

Arguments collect_arguments(const CLI::App& program, const Command& command) {
  const CLI::App& parser = *program.get_subcommand(command.name);
  Arguments arguments;
  arguments.set(config_option(), (parser.count("--config") > 0 ? parser : program).get_option("--config")->results());
  for (const Option& option : command.options) {
    arguments.set(option, parser.get_option(option.name)->results());
  }
  return arguments;
}

const Command* chosen_command(const CLI::App& program) {
  const std::vector<const Command*> commands = all_commands();
  const auto chosen =
      std::ranges::find_if(commands, [&](const Command* command) { return program.got_subcommand(command->name); });
  return chosen == commands.end() ? nullptr : *chosen;
}

std::string describe_stray_word(const std::string& word, const Command* command) {
  std::vector<std::string> known;
  if (command == nullptr) {
    std::ranges::transform(all_commands(), std::back_inserter(known), &Command::name);
  } else {
    std::ranges::transform(command->options, std::back_inserter(known), &Option::name);
  }
  const bool is_option = word.starts_with('-');
  if (command != nullptr && !is_option) {
    return fmt::format("'{}' is one argument too many", word);
  }
  const std::optional<std::string> nearest = nearest_word(word, known);
  return fmt::format("there is no {} '{}'{}", is_option ? "option" : "command", word,
                     nearest ? "; did you mean '" + *nearest + "'?" : "");
}

Exit refuse_usage(const CLI::App& program, const CLI::ParseError& error) {
  const Command* command = chosen_command(program);
  const std::vector<std::string> stray = program.remaining(true);
  logging::error("{}", stray.empty() ? error.what() : describe_stray_word(stray.front(), command));
  if (command == nullptr) {
    logging::info("`regressbot --help` lists the commands.");
  } else {
    logging::info("usage: {}", command->usage());
    logging::info("`regressbot {} --help` says more.", command->name);
  }
  return Exit::bad_input;
}

// CLI11 takes the words last first. An unset variable leaves `--url=`, for which CLI11 would take the next word as the
// value, so that becomes `--url` and an empty word.
std::vector<std::string> words_for_parser(int count, const char* const* words) {
  std::vector<std::string> reversed;
  for (int index = count - 1; index > 0; --index) {
    std::string word = index == 1 && std::string_view(words[1]) == "help" ? "--help" : words[index];
    if (word.starts_with("--") && word.find('=') == word.size() - 1) {
      word.pop_back();
      reversed.emplace_back();
    }
    reversed.push_back(std::move(word));
  }
  return reversed;
}

Exit parse_and_run(int count, const char* const* words) {
  CLI::App program;
  program.require_subcommand(0, 1);
  program.add_option("-c,--config");
  program.set_version_flag("-V,--version", "");
  for (const Command* command : all_commands()) {
    declare_command(program, *command);
  }
  try {
    program.parse(words_for_parser(count, words));
  } catch (const CLI::CallForVersion&) {
    print(fmt::format("regressbot {}", version()));
    return Exit::done;
  } catch (const CLI::CallForHelp&) {
    const Command* command = chosen_command(program);
    command == nullptr ? print_overview() : print_help(*command);
    return Exit::done;
  } catch (const CLI::ParseError& error) {
    return refuse_usage(program, error);
  }
  const Command* command = chosen_command(program);
  if (command == nullptr) {
    print_overview();
    return Exit::bad_input;
  }
  return command->run(collect_arguments(program, *command));
}

Exit report_failure(const std::exception& error, Exit status) {
  std::cout.flush();
  logging::error("{}", error.what());
  return status;
}

}  // namespace

Exit run_command_line(int count, const char* const* words) {
  // A write past a limit on file size then fails like one to a full disk, and is reported.
  std::signal(SIGXFSZ, [](int) {});
  try {
    const Exit status = parse_and_run(count, words);
    if (!std::cout.flush() || std::ferror(stdout) != 0) {
      throw UnavailableError("standard output could not be written in full; is the disk full?");
    }
    return status;
  } catch (const store::StoreError& error) {
    return report_failure(error, error.may_pass() ? Exit::try_again : Exit::bad_input);
  } catch (const UnavailableError& error) {
    return report_failure(error, Exit::try_again);
  } catch (const std::exception& error) {
    return report_failure(error, Exit::bad_input);
  }
}

}  // namespace regressbot::cli
