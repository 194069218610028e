#include <fmt/core.h>

#include "core/text.h"
#include "daemon/cli/commands/commands.h"
#include "daemon/cli/output/terminal.h"

namespace regressbot::cli {
namespace {

constexpr std::string_view bash_script = R"(_regressbot() {
  local current=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} command= words= index
  for ((index = 1; index < COMP_CWORD; index++)); do
    case ${COMP_WORDS[index]} in
      -c | --config | --server) ((index++)) ;;
      -*) ;;
      *) command=${COMP_WORDS[index]}; break ;;
    esac
  done
  case $command:$before:$current in
    *:-c:* | *:--config:*) ;;
@CASES@  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _regressbot regressbot)";

std::string single_quoted(std::string_view text) { return "'" + replace_all(text, "'", R"('\'')") + "'"; }

std::string bash_completion() {
  const auto offer = [](const std::string& pattern, const std::vector<std::string>& words) {
    return fmt::format("    {}) words={} ;;\n", pattern, single_quoted(join(words, " ")));
  };
  std::string cases;
  std::vector<std::string> names{"--config", "--server", "--help", "--version"};
  for (const Command* command : all_commands()) {
    names.push_back(command->name);
    std::vector<std::string> options{"--config", "--help"};
    for (const Option& option : command->options) {
      if (!option.is_positional()) {
        options.push_back(option.name);
      }
      if (!option.choices.empty()) {
        cases += offer(fmt::format("{}:{}:*", command->name, option.is_positional() ? command->name : option.name),
                       option.choices);
      }
    }
    cases += offer(command->name + ":*:-*", options);
  }
  return replace_all(bash_script, "@CASES@", cases + offer(":*", names));
}

std::string zsh_argument(const Option& option) {
  const std::string action = option.choices.empty() ? "_files" : "(" + join(option.choices, " ") + ")";
  if (option.is_positional()) {
    return single_quoted(fmt::format("{}:{}:{}", option.many ? "*" : "", option.name, action));
  }
  return single_quoted(fmt::format("{}[{}]{}", option.name, replace_all(option.help, "]", "\\]"),
                                   option.is_flag() ? "" : fmt::format(":{}:{}", option.value, action)));
}

std::string zsh_completion() {
  std::string summaries;
  std::string cases;
  for (const Command* command : all_commands()) {
    summaries += "\n  " + single_quoted(command->name + ":" + command->summary);
    cases += fmt::format("    {}) _arguments $common", command->name);
    for (const Option& option : command->options) {
      cases += option.follows_dashes ? "" : " " + zsh_argument(option);
    }
    cases += " ;;\n";
  }
  return fmt::format(R"(#compdef regressbot
local context state state_descr line
local -A opt_args
local -a common=({{-c,--config}}'[The config file]:FILE:_files' '--help[Show the help]')
local -a subcommands=({})
_arguments $common '--version[Show the version]' ':command:->command' '*::argument:->argument' && return
case $state in
  command) _describe command subcommands ;;
  argument) case $words[1] in
{}  esac ;;
esac)",
                     summaries, cases);
}

std::string fish_completion() {
  std::string script = "complete -c regressbot -s c -l config -r -d 'The config file'";
  for (const Command* command : all_commands()) {
    script += fmt::format("\ncomplete -c regressbot -n __fish_use_subcommand -f -a {} -d {}", command->name,
                          single_quoted(command->summary));
    for (const Option& option : command->options) {
      if (!option.is_positional() || !option.choices.empty()) {
        script +=
            fmt::format("\ncomplete -c regressbot -n '__fish_seen_subcommand_from {}'{}{}{} -d {}", command->name,
                        option.is_positional() ? "" : " -l " + option.name.substr(2), option.value.empty() ? "" : " -r",
                        option.choices.empty() ? "" : " -f -a " + single_quoted(join(option.choices, " ")),
                        single_quoted(option.help));
      }
    }
  }
  return script;
}

Exit run_completion(const Arguments& arguments) {
  const std::string shell = arguments.text("SHELL");
  print(shell == "bash" ? bash_completion() : shell == "zsh" ? zsh_completion() : fish_completion());
  return Exit::done;
}

}  // namespace

Command completion_command() {
  return {
      .name = "completion",
      .summary = "Print a shell's completion script",
      .description = "The package and `cmake --install` put these where the shells look for them.",
      .options = {{.name = "SHELL", .help = "Which", .required = true, .choices = {"bash", "zsh", "fish"}}},
      .examples = {{"For one user of bash", "completion bash > ~/.local/share/bash-completion/completions/regressbot"}},
      .run = run_completion};
}

}  // namespace regressbot::cli
