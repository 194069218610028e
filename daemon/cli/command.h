#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/time.h"

namespace regressbot::cli {

enum class Exit {
  done = 0,
  regression = 1,  // of a kind in --fail-on, or one that the gate blocks
  bad_input = 2,   // usage, config or input
  try_again = 3,   // a source, a delivery or the database failed, and may work later
};

// A flag ("--json"), an option with a value ("--source", "NAME") or, without dashes, a positional argument ("INPUT").
struct Option {
  std::string name;
  std::string value;
  std::string help;
  bool required = false;
  bool many = false;
  std::string fallback;              // its value when it is not given
  std::vector<std::string> choices;  // empty: any value
  std::vector<std::string> excludes;
  bool follows_dashes = false;  // of a positional argument: it is all the words after "--"

  bool is_positional() const { return !name.starts_with('-'); }
  bool is_flag() const { return !is_positional() && value.empty(); }

  // "--source NAME", "INPUT..."
  std::string usage() const;
};

// What the command line gave, by the names of the command's options. Readers throw InputError for a bad value.
class Arguments {
 public:
  void set(const Option& option, std::vector<std::string> given);

  // Whether it was given; a fallback does not count.
  bool has(std::string_view name) const;

  std::string text(std::string_view name) const;  // else its fallback, else ""
  std::vector<std::string> texts(std::string_view name) const;
  std::optional<Duration> duration(std::string_view name) const;

  const std::map<std::string, std::vector<std::string>, std::less<>>& given() const { return given_; }

  std::filesystem::path config_file() const { return text("--config"); }

 private:
  std::map<std::string, std::vector<std::string>, std::less<>> given_;
  std::map<std::string, std::string, std::less<>> fallbacks_;
};

struct Example {
  std::string purpose;
  std::string arguments;  // what follows "regressbot "
};

struct CommandContext;

// The parser, the help, the man page and the shell completions are all made from this.
struct Command {
  std::string name;
  std::string summary;      // a few words, without a full stop
  std::string description;  // whole sentences; "\n" starts a paragraph
  std::vector<Option> options;
  std::vector<Example> examples;

  // Prints results to standard output. An Error that it throws is shown, and decides the exit status.
  Exit (*run)(const Arguments&) = nullptr;

  // The same, for a command that a daemon can run for `--server`. It first asks the caller for the right that it needs,
  // and opens no file that its arguments name. Without `run`, this is also what runs here.
  Exit (*serve)(const Arguments&, const CommandContext&) = nullptr;

  // "regressbot export --source NAME [OPTIONS]"
  std::string usage() const;
};

// -c, which every command takes.
Option config_option();

Option json_option();

// `options` and those of a command that can be sent to a daemon.
std::vector<Option> with_server_options(std::vector<Option> options);

}  // namespace regressbot::cli
