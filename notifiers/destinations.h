#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/config.h"
#include "notifiers/audience.h"
#include "notifiers/notifier.h"

namespace regressbot::notifiers {

std::vector<std::string> notifier_types();

// Throws InputError for an unknown type or key. Needs no environment variable.
void check_notifier_keys(const config::Notifier& settings);

// Both throw InputError for a wrong value. Only `make_notifier` reads secrets, and neither makes a request.
Audience read_audience(const config::Notifier& settings);
std::unique_ptr<Notifier> make_notifier(const config::Notifier& settings);

// Where links to a source's commits lead: its `repository`, or else where its issues are filed. May be empty.
std::string repository_for(const config::Config& config, const std::string& source);

}  // namespace regressbot::notifiers
