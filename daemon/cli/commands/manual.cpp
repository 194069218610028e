#include <fmt/core.h>

#include "core/text.h"
#include "core/version.h"
#include "daemon/cli/commands/commands.h"
#include "daemon/cli/output/help.h"
#include "daemon/cli/output/terminal.h"

namespace regressbot::cli {
namespace {

constexpr std::string_view manual_opening = R"(.SH SYNOPSIS
.B regressbot
.RB [ \-c
.IR FILE ]
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
regressbot polls CI systems and result pages, or is handed reports, and keeps their history.
When a test breaks, turns flaky, is disabled, vanishes or slows down, it tells a chat and files an issue,
and it says so again when the test is well.
.PP
Every command takes
.BI \-c " FILE"
before or after its name; the default is
.IR regressbot.toml .
Results go to standard output, and logs to standard error.
.SH COMMANDS)";

constexpr std::string_view manual_closing = R"(.SH ENVIRONMENT
.TP
.B NO_COLOR
Turns colours off.
.TP
.B REGRESSBOT_SERVER
The daemon to ask, as with
.BR \-\-server .
.TP
.B REGRESSBOT_TOKEN
The token to show it.
.PP
A string of the config may name any variable as
.BR ${NAME} .
.SH FILES
.TP
.I /etc/regressbot/regressbot.toml
The config of the systemd service.
.TP
.I /etc/regressbot/environment
The service's secrets.
.TP
.I /usr/share/doc/regressbot
The full manual, and an example config.)";

// A line of text that roff prints as it is.
std::string as_roff(std::string_view text) {
  std::string line = replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
  return "\\&" + replace_all(replace_all(line, "'", "\\(aq"), "`", "\\(ga");
}

void print_manual_entry(const Command& command) {
  print(".SS " + as_roff(command.usage()));
  for (const std::string_view paragraph : split(command.description, '\n')) {
    print(".PP\n" + as_roff(paragraph));
  }
  for (const Option& option : command.options) {
    print(fmt::format(".TP\n\\fB{}\\fR\n{}", as_roff(option.usage()), as_roff(describe_option(option))));
  }
  for (const Example& example : command.examples) {
    print(fmt::format(".PP\n.EX\n{}\n{}\n.EE", as_roff("# " + example.purpose),
                      as_roff("regressbot " + example.arguments)));
  }
}

Exit run_manual(const Arguments& /*arguments*/) {
  print(fmt::format(R"(.TH REGRESSBOT 1 "" "regressbot {}" "User Commands")", version()));
  print(fmt::format(".SH NAME\nregressbot \\- {}\n{}", tagline, manual_opening));
  for (const Command* command : all_commands()) {
    print_manual_entry(*command);
  }
  print(".SH EXIT STATUS");
  for (size_t status = 0; status < exit_meanings.size(); ++status) {
    print(fmt::format(".TP\n.B {}\n{}", status, as_roff(exit_meanings.at(status))));
  }
  print(manual_closing);
  return Exit::done;
}

}  // namespace

Command manual_command() {
  return {.name = "manual",
          .summary = "Print the man page",
          .description = "Writes the help of every command as one page in roff.",
          .examples = {{"Read it without installing it", "manual | man -l -"}},
          .run = run_manual};
}

}  // namespace regressbot::cli
