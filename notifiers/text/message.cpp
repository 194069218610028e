#include "notifiers/text/message.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>
#include <unicode/utf8.h>

#include "core/text.h"
#include "core/url.h"
#include "core/utf8.h"

namespace regressbot::notifiers {
namespace {

constexpr size_t longest_words = 700;
constexpr size_t longest_name = 240;
constexpr size_t longest_url = 600;

// Names often differ only at their ends, so the middle goes.
std::string shorten_name(std::string_view name, size_t max_bytes) {
  if (name.size() <= max_bytes) {
    return std::string(name);
  }
  size_t tail = name.size() - max_bytes / 3;
  while (tail < name.size() && U8_IS_TRAIL(name[tail])) {
    ++tail;
  }
  return shorten(name, max_bytes - max_bytes / 3) + std::string(name.substr(tail));
}

std::string inert_url(std::string_view url) {
  std::string inert;
  for (const char c : without_credentials(url)) {
    const auto byte = static_cast<unsigned char>(c);
    const bool ends_a_link = byte <= ' ' || byte >= 0x7F || contains("<>|()\"'`\\*{}", std::string_view(&c, 1));
    inert += ends_a_link ? fmt::format("%{:02X}", byte) : std::string(1, c);
  }
  return inert;
}

Section fit_section(Section section, const Room& room) {
  constexpr size_t shortest_span = 24;
  for (size_t size = longest_url; size >= shortest_span && room.measure(section) > room.section; size = size * 2 / 3) {
    section.heading.shorten_spans(size);
    section.excerpt = shorten(section.excerpt, size);
    for (std::vector<Line>* lines : {&section.facts, &section.items, &section.closing}) {
      std::ranges::for_each(*lines, [&](Line& line) { line.shorten_spans(size); });
      std::erase_if(*lines, [](const Line& line) { return line.empty(); });
    }
  }
  return room.measure(section) > room.section ? Section{section.tone, section.heading} : section;
}

Section count_of_the_rest(size_t count, const std::string& dashboard) {
  Line line = Line().words(fmt::format("…and {}. ", count_of(count, "more alert")));
  return {.facts = {dashboard.empty() ? line.name("regressbot alerts --all").words(" lists them.")
                                      : line.link("See them all", dashboard)}};
}

}  // namespace

Line& Line::words(std::string_view text) {
  if (!text.empty()) {
    spans_.push_back({Span::Type::words, shorten(printable(text), longest_words)});
  }
  return *this;
}

Line& Line::name(std::string_view text) {
  if (!text.empty()) {
    spans_.push_back({Span::Type::name, shorten_name(printable(text), longest_name)});
  }
  return *this;
}

Line& Line::link(std::string_view label, std::string_view url) {
  if (std::string inert = inert_url(url); !inert.empty() && inert.size() <= longest_url) {
    spans_.push_back({Span::Type::link, std::string(label), std::move(inert)});
  }
  return *this;
}

Line& Line::add(const Line& other) {
  spans_.insert(spans_.end(), other.spans_.begin(), other.spans_.end());
  return *this;
}

Line Line::without_links() const {
  Line line = *this;
  std::erase_if(line.spans_, [](const Span& span) { return span.type == Span::Type::link; });
  return line;
}

void Line::shorten_spans(size_t max_bytes) {
  std::erase_if(spans_, [&](const Span& span) { return span.url.size() > 2 * max_bytes; });
  for (Span& span : spans_) {
    span.text = span.type == Span::Type::name ? shorten_name(span.text, max_bytes) : shorten(span.text, max_bytes);
  }
}

Section Section::brief() const { return {tone, link ? Line(heading).words(" ").link(link->text, link->url) : heading}; }

std::string_view symbol_of(Tone tone) {
  constexpr std::array symbols{"", "🔴 ", "🟠 ", "✅ ", "⚪ "};
  return symbols.at(static_cast<size_t>(tone));
}

std::string Message::headline() const {
  std::string text;
  const Line& opening = intro.empty() && !sections.empty() ? sections.front().heading : intro;
  for (const Span& span : opening.spans()) {
    text += span.text;
  }
  text = shorten(text, longest_name);
  return intro.empty() && sections.size() > 1 ? fmt::format("{} (and {} more)", text, sections.size() - 1) : text;
}

std::vector<Section> fit_message(const Message& message, const Room& room) {
  std::vector<Section> sections;
  if (!message.intro.empty()) {
    sections.push_back(fit_section({.facts = {message.intro}}, room));
  }
  const size_t kept_whole = sections.size() + 1;
  size_t total = sections.empty() ? 0 : room.measure(sections.front());
  for (const Section& section : message.sections) {
    sections.push_back(fit_section(section, room));
    total += room.measure(sections.back());
  }
  for (size_t i = sections.size(); total > room.total && i-- > kept_whole;) {
    total -= room.measure(sections[i]);
    sections[i] = sections[i].brief();
    total += room.measure(sections[i]);
  }
  if (total > room.total) {
    total += room.measure(count_of_the_rest(sections.size(), message.dashboard));
    size_t left_out = 0;
    for (; total > room.total && !sections.empty(); ++left_out) {
      total -= room.measure(sections.back());
      sections.pop_back();
    }
    sections.push_back(count_of_the_rest(left_out, message.dashboard));
  }
  return sections;
}

}  // namespace regressbot::notifiers
