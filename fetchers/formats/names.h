#pragma once

#include <string>
#include <string_view>

#include "core/limits.h"

namespace regressbot::formats {

// The target of a report that names none. It is not the file's name, which often holds a run's number.
inline constexpr std::string_view default_target = "tests";

// "group.name", or whichever of the two is not empty.
std::string qualified_name(std::string_view group, std::string_view name);

// As `qualified_name`, for .NET, where `name` starts with its class unless it is a display name.
std::string qualified_once(std::string_view group, std::string_view name);

// The last part of a Unix or Windows path.
std::string_view base_name(std::string_view path);

// The last part of a path or URL, without its query and extensions.
std::string name_from_location(std::string_view location);

// `name` without timestamps, UUIDs and temporary folders, which would make it a new target in every run.
std::string stable_name(std::string name);

// A message as it is kept: trimmed, without colour codes, and cut to `kept_message_bytes`.
std::string tidy_message(std::string_view message);

// A summary and its details, such as a stack trace, without saying the summary twice.
std::string join_message(std::string_view summary, std::string_view details);

// As many of the last lines of a log as fit in a message beside its summary. A crash is explained at the end.
std::string_view end_of_log(std::string_view log, size_t room = kept_message_bytes * 3 / 4);

}  // namespace regressbot::formats
