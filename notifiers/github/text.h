#pragma once

#include <span>
#include <string>

#include "notifiers/bulletin.h"

namespace regressbot::notifiers {

// An issue tells of one alert, or of several when it sums up those past the cap.
std::string issue_title(std::span<const News> news);

// Our part of the body, with its marker. `earlier` is a Markdown link to the issue that this one follows, or empty.
std::string issue_body(std::span<const News> news, std::string_view earlier);

// The `earlier` that the body was written with; empty if none.
std::string earlier_link_in(std::string_view body);

// `intro` may be empty.
std::string issue_comment(std::string_view intro, std::span<const News> news);

// "\n\ncc @alice @acme/team", or "" if the config names nobody.
std::string issue_mentions(std::span<const News> news);

}  // namespace regressbot::notifiers
