#include "notifiers/text/markup.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/pattern.h"
#include "core/text.h"

namespace regressbot::notifiers {
namespace {

std::string as_it_is(std::string_view text) { return std::string(text); }

std::string backticks_to_enclose(std::string_view text, size_t fewest) {
  size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    fewest = std::max(fewest, run + 1);
  }
  std::string backticks(fewest, '`');
  return backticks;
}

std::string markdown_words(std::string_view text) {
  static const Pattern punctuation(R"([\\`*_\[\]~|$])");
  return escape_angles(punctuation.replace_all(defuse(text), R"(\\\0)"));
}

std::string markdown_name(std::string_view text) {
  const std::string fence = backticks_to_enclose(text, 1);
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", text);
}

std::string render_lines(const std::vector<Line>& lines, const Dialect& dialect, std::string_view prefix) {
  std::string text;
  for (const Line& line : lines) {
    text += fmt::format("{}{}{}", text.empty() ? "" : dialect.line_break, prefix, render(line, dialect));
  }
  return text;
}

}  // namespace

const Dialect& plain_dialect() {
  static const Dialect dialect{
      .words = as_it_is,
      .name = as_it_is,
      .link = [](std::string_view label, std::string_view url) { return fmt::format("{}: {}", label, url); },
      .strong = as_it_is,
      .block = [](std::string_view lines) { return "| " + replace_all(lines, "\n", "\n   | "); },
      .line_break = "\n   ",
      .part_break = "\n   ",
      .bullet = "- ",
      .between_links = "\n   "};
  return dialect;
}

const Dialect& markdown_dialect() {
  static const Dialect dialect{
      .words = markdown_words,
      .name = markdown_name,
      .link = [](std::string_view label, std::string_view url) { return fmt::format("[{}]({})", label, url); },
      .strong = [](std::string_view markup) { return fmt::format("**{}**", trim(markup)); },
      .block =
          [](std::string_view lines) {
            return fmt::format("{0}text\n{1}\n{0}", backticks_to_enclose(lines, 3), lines);
          },
      .line_break = "  \n",
      .part_break = "\n\n",
      .bullet = "- "};
  return dialect;
}

std::string render(const Line& line, const Dialect& dialect) {
  // Neighbours of one type are escaped as one, or two harmless halves could meet and make markup.
  std::string markup;
  const std::vector<Span>& spans = line.spans();
  for (size_t i = 0; i < spans.size(); ++i) {
    const Span::Type type = spans[i].type;
    if (type == Span::Type::link) {
      markup += i > 0 && spans[i - 1].type == type ? dialect.between_links : "";
      markup += dialect.link(spans[i].text, spans[i].url);
      continue;
    }
    std::string text = spans[i].text;
    while (i + 1 < spans.size() && spans[i + 1].type == type) {
      text += spans[++i].text;
    }
    markup += type == Span::Type::name ? dialect.name(text) : dialect.words(text);
  }
  return markup;
}

std::string render(const Section& section, const Dialect& dialect) {
  std::vector<std::string> parts{
      section.heading.empty() ? ""
                              : std::string(symbol_of(section.tone)) + dialect.strong(render(section.heading, dialect)),
      render_lines(section.facts, dialect, ""), render_lines(section.items, dialect, dialect.bullet),
      section.excerpt.empty() ? "" : dialect.block(section.excerpt), render_lines(section.closing, dialect, "")};
  std::erase(parts, "");
  return join(parts, dialect.part_break);
}

std::string render(std::span<const Section> sections, const Dialect& dialect) {
  std::string text;
  for (size_t i = 0; i < sections.size(); ++i) {
    if (i > 0) {
      const bool both_brief = sections[i - 1].is_brief() && sections[i].is_brief();
      text += both_brief ? dialect.line_break.substr(0, dialect.line_break.find_last_not_of(' ') + 1) : "\n\n";
    }
    text += render(sections[i], dialect);
  }
  return text;
}

Room room_for(const Dialect& dialect, size_t total) {
  const size_t gap = std::max<size_t>(dialect.line_break.size(), 2);
  return {total / 2, total, [&dialect, gap](const Section& section) { return render(section, dialect).size() + gap; }};
}

std::string defuse(std::string_view text) {
  static const Pattern live(R"((?i)(@)([^\s@])|(#|\bGH-)(\d)|(:)(//)|\b(www)(\.))");
  return live.replace_all(std::string(text), "\\1\\3\\5\\7\u200B\\2\\4\\6\\8");
}

std::string escape_angles(std::string_view text) {
  return replace_all(replace_all(replace_all(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
}

std::string html_link(std::string_view label, std::string_view url) {
  return fmt::format("<a href=\"{}\">{}</a>", escape_angles(url), label);
}

std::string without_backticks(std::string_view text) { return replace_all(text, "`", "\u02CB"); }

std::string at_handle(std::string_view handle) {
  return fmt::format("{}{}", handle.starts_with('@') ? "" : "@", handle);
}

}  // namespace regressbot::notifiers
