#pragma once

#include <span>
#include <string>
#include <string_view>

#include "notifiers/text/message.h"

namespace regressbot::notifiers {

// How one service spells each part of a message. Every function but `strong` escapes what it is given.
struct Dialect {
  std::string (*words)(std::string_view text);
  std::string (*name)(std::string_view text);
  std::string (*link)(std::string_view label, std::string_view url);
  std::string (*strong)(std::string_view markup);
  std::string (*block)(std::string_view lines);
  std::string_view line_break = "\n";
  std::string_view part_break = "\n";  // between a section's heading, facts, list, excerpt and closing
  std::string_view bullet = "• ";
  std::string_view between_links = " · ";
};

const Dialect& plain_dialect();
const Dialect& markdown_dialect();  // CommonMark, as on GitHub and Mattermost

std::string render(const Line& line, const Dialect& dialect);
std::string render(const Section& section, const Dialect& dialect);
std::string render(std::span<const Section> sections, const Dialect& dialect);

// Room for text in that dialect, counted in bytes, which are never fewer than a service's characters.
Room room_for(const Dialect& dialect, size_t total);

// `text` with an invisible space wherever a service would find a mention, an issue's number or a web address.
std::string defuse(std::string_view text);

// Escapes &, < and >.
std::string escape_angles(std::string_view text);

std::string html_link(std::string_view label, std::string_view url);

// For services where nothing can escape a backtick: each becomes a look-alike.
std::string without_backticks(std::string_view text);

// "@name", whether or not the config has the "@".
std::string at_handle(std::string_view handle);

}  // namespace regressbot::notifiers
