#include "daemon/cli/remote/served_commands.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/json.h"
#include "core/system/environment.h"
#include "core/text.h"
#include "daemon/cli/commands/commands.h"
#include "daemon/cli/output/terminal.h"
#include "daemon/cli/remote/client.h"
#include "daemon/cli/settings.h"
#include "store/alerts.h"

namespace regressbot::cli {
namespace {

Arguments arguments_in(const web::Fields& fields, const Command& command) {
  std::vector<std::string> known{"width", "colour"};
  Arguments arguments;
  for (const Option& option : command.options) {
    known.push_back(option.name);
    const bool is_given = fields.all().contains(option.name);
    const std::string value = fields.get(option.name);
    if (is_given && !option.choices.empty() && std::ranges::count(option.choices, value) == 0) {
      throw InputError(fmt::format("{}: '{}' is not one of {}", option.name, value, join(option.choices, ", ")));
    }
    if (!is_given && option.required && option.name != "INPUT") {
      throw InputError(option.name + " is required");
    }
    arguments.set(option, is_given ? std::vector{value} : std::vector<std::string>());
  }
  fields.allow_only(known);
  return arguments;
}

}  // namespace

const config::Source& CommandContext::source(const Arguments& arguments) const {
  const std::string name = arguments.text("--source");
  caller.require_source(name);
  if (!caller.sources.empty() && std::ranges::count(config.sources, name, &config::Source::name) == 0) {
    throw InputError(fmt::format("the config has no source named '{}'", name));  // without naming the others
  }
  return config.source(name);
}

std::vector<const config::Source*> CommandContext::sources(const Arguments& arguments) const {
  if (arguments.has("--source")) {
    return {&source(arguments)};
  }
  std::vector<const config::Source*> allowed;
  for (const config::Source& each : config.sources) {
    if (caller.may_use(each.name)) {
      allowed.push_back(&each);
    }
  }
  return allowed;
}

void CommandContext::require_alert(AlertId id) const {
  if (caller.sources.empty()) {
    return;
  }
  store::Database database(config.database, store::Database::Access::read);
  if (const std::optional<Alert> alert = store::Alerts(database).find(id, 0)) {
    caller.require_source(alert->source);
  }
}

Exit run_here_or_on_server(const Command& command, const Arguments& arguments) {
  if (const std::optional<RemoteDaemon> daemon = RemoteDaemon::named_by(arguments)) {
    return daemon->run(command.name, arguments);
  }
  const config::Config config = load_required_config(arguments);
  return command.serve(arguments, {config, web::Caller::with_every_right(user_name())});
}

std::string serve_command(const std::string& name, const web::Fields& fields, const CommandContext& context) {
  constexpr int64_t narrowest = 60;
  constexpr int64_t widest = 1000;
  const Command* command = find_command(name);
  if (command == nullptr || command->serve == nullptr) {
    throw web::Refusal(404, "This daemon does not run that command.");
  }
  CapturedOutput output(std::clamp(parse_integer(fields.get("width")).value_or(0), narrowest, widest),
                        fields.flag("colour"));
  Exit status = Exit::bad_input;
  try {
    status = command->serve(arguments_in(fields, *command), context);
  } catch (const InputError& error) {
    print_aside(logging::Level::error, error.what());
  }
  Json reply{{"status", static_cast<int>(status)}, {"output", std::move(output.text)}, {"asides", Json::array()}};
  for (const auto& [level, text] : output.asides) {
    reply["asides"].push_back({{"level", static_cast<int>(level)}, {"text", redact(text)}});
  }
  return dump_json(reply);
}

}  // namespace regressbot::cli
