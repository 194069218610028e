#include "fetchers/formats/readers/page/html.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "core/pattern.h"
#include "core/text.h"
#include "fetchers/formats/names.h"
#include "fetchers/formats/readers/page/table.h"
#include "fetchers/formats/spaces.h"

namespace regressbot::formats {
namespace {

enum class Role { inline_text, block, preformatted, table, row, cell, title, hidden };

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// Icon fonts draw a word such as "check_circle" as a picture.
bool is_hidden(const Element& element) {
  static const Pattern not_displayed(R"(display\s*:\s*none)");
  return is_one_of(element.name, {"script", "style", "template", "noscript", "svg", "select", "mat-icon"}) ||
         has_attribute(element, "hidden") ||
         (element["aria-hidden"] == "true" && is_one_of(element.name, {"i", "span"})) ||
         contains(element["class"], "material-icons") || contains(element["class"], "material-symbols") ||
         not_displayed.found_in(element["style"]);
}

Role role_of(const Element& element) {
  const std::string_view name = element.name;
  const std::string role = to_lower(element["role"]);
  if (is_hidden(element)) {
    return Role::hidden;
  }
  if (is_one_of(name, {"td", "th", "mat-cell", "mat-header-cell"}) ||
      is_one_of(role, {"cell", "gridcell", "columnheader", "rowheader"})) {
    return Role::cell;
  }
  if (is_one_of(name, {"tr", "mat-row", "mat-header-row"}) || role == "row") {
    return Role::row;
  }
  if (is_one_of(name, {"table", "mat-table"}) || is_one_of(role, {"table", "grid", "treegrid"})) {
    return Role::table;
  }
  if (name == "pre" || name == "title") {
    return name == "pre" ? Role::preformatted : Role::title;
  }
  const bool is_inline = is_one_of(name, {"a", "abbr", "b", "code", "em", "font", "i", "img", "label", "mark", "small",
                                          "span", "strong", "time", "tt", "u", "wbr"});
  return is_inline ? Role::inline_text : Role::block;
}

std::optional<HtmlLine::Kind> kind_of(std::string_view name) {
  if (name == "h1") {
    return HtmlLine::Kind::heading;
  }
  const bool is_subheading = is_one_of(name, {"h2", "h3", "h4", "h5", "h6", "caption", "summary"});
  return is_subheading ? std::optional(HtmlLine::Kind::subheading) : std::nullopt;
}

bool is_section(std::string_view name) { return is_one_of(name, {"div", "section", "main"}); }

size_t span_of(std::string_view attribute, size_t most) {
  return std::min(static_cast<size_t>(std::max<int64_t>(parse_integer(attribute).value_or(1), 1)), most);
}

class HtmlLines final : public HtmlHandler {
 public:
  HtmlLines(const ReadOptions& options, const std::function<void(const HtmlLine&)>& take, HtmlHandler& also)
      : take_(take), also_(also), longest_(2 * options.limits.name_size) {}

  void open(const Element& element) override {
    also_.open(element);
    open_sections_ += is_section(element.name) ? 1 : 0;
    facts.asks_for_password |= element.name == "input" && equals_ignoring_case(element["type"], "password");
    facts.has_script |= element.name == "script";
    // A status may be only an icon with a label.
    for (const std::string_view attribute : {"aria-label", "alt", "title"}) {
      if (in_cell_ && label_.empty()) {
        label_ = element[attribute];
      }
    }
    const Role role = is_inside(Role::hidden) ? Role::hidden : role_of(element);
    if (role == Role::row || role == Role::table) {
      end_line();
    } else if (role == Role::cell) {
      end_cell();
      in_cell_ = true;
      text_.clear();
      markup_ = {.columns = span_of(element["colspan"], most_cells),
                 .rows = span_of(element["rowspan"], SIZE_MAX),
                 .is_header = element.name == "th"};
    } else if (role == Role::block || role == Role::preformatted) {
      break_text();
    }
    if (role == Role::table) {
      tables_.push_back(++tables_seen_);
    }
    if (in_cell_) {
      note_markup(element);
    } else if (role == Role::block) {
      kind_ = kind_of(element.name).value_or(kind_);
    }
    roles_.push_back(role);
  }

  void close(std::string_view name) override {
    also_.close(name);
    open_sections_ -= is_section(name) ? 1 : 0;
    const Role role = roles_.back();
    if (role == Role::row || role == Role::table) {
      end_line();
    } else if (role == Role::cell) {
      end_cell();
    } else if (role == Role::block || role == Role::preformatted) {
      break_text();
    }
    if (role == Role::table) {
      tables_.pop_back();
    } else if (kind_of(name)) {
      kind_ = HtmlLine::Kind::text;
    }
    roles_.pop_back();
  }

  void text(std::string_view text) override {
    also_.text(text);
    if (is_inside(Role::hidden)) {
      return;
    }
    if (is_inside(Role::title)) {
      facts.title += facts.title.size() < kept_message_bytes ? text : "";
      return;
    }
    while (is_inside(Role::preformatted) && !in_cell_ && contains(text, "\n")) {
      text_ += text.substr(0, text.find('\n'));
      text.remove_prefix(text.find('\n') + 1);
      end_line();
    }
    text_ += text_.size() < longest_ ? text : "";
  }

  void end() override {
    facts.is_cut_off = std::ranges::count(roles_, Role::table) + std::ranges::count(roles_, Role::row) > 0;
    facts.ends_in_section = open_sections_ > 0;
  }

  // Cut off until `end` is called: it never is if the input ends inside a tag or a script.
  HtmlFacts facts{.is_cut_off = true};

 private:
  bool is_inside(Role role) const { return !roles_.empty() && roles_.back() == role; }

  void note_markup(const Element& element) {
    constexpr size_t longest_looks = 500;
    if (markup_.looks.size() < longest_looks) {
      markup_.looks.append(element["class"].substr(0, longest_looks)).append(" ");
      markup_.looks.append(element["src"].starts_with("data:") ? "" : base_name(element["src"])).append(" ");
    }
    if (element.name == "a" && markup_.anchor.empty()) {
      markup_.anchor = element["name"].empty() ? element["id"] : element["name"];
    }
  }

  std::string take_text() {
    static const Pattern spaces(R"(\s+)");
    return std::string(trim(spaces.replace_all(with_plain_spaces(std::exchange(text_, {})), " ")));
  }

  void break_text() {
    if (in_cell_) {
      text_ += text_.size() < longest_ ? " " : "";
    } else if (cells_.empty()) {
      end_line();
    }
  }

  void end_cell() {
    if (std::exchange(in_cell_, false) && cells_.size() < most_cells) {
      const std::string shown = take_text();
      cells_.push_back(shown.empty() ? label_ : shown);
      markups_.push_back(std::move(markup_));
    }
    label_.clear();
  }

  void end_line() {
    end_cell();
    if (!cells_.empty()) {
      take_({HtmlLine::Kind::row, std::exchange(cells_, {}), std::exchange(markups_, {}), tables_.back()});
    } else if (!trim(text_).empty()) {
      take_({.kind = kind_, .cells = is_inside(Role::preformatted) ? cells_of(text_) : std::vector{take_text()}});
    }
    text_.clear();
  }

  static constexpr size_t most_cells = 64;

  const std::function<void(const HtmlLine&)>& take_;
  HtmlHandler& also_;
  size_t longest_;
  std::vector<Role> roles_;        // of the open elements
  std::vector<size_t> tables_{0};  // the numbers of the open ones; 0 is for rows outside any
  size_t tables_seen_ = 0;
  size_t open_sections_ = 0;
  HtmlLine::Kind kind_ = HtmlLine::Kind::text;
  std::vector<std::string> cells_;
  std::vector<CellMarkup> markups_;
  CellMarkup markup_;
  std::string text_;
  std::string label_;
  bool in_cell_ = false;
};

}  // namespace

HtmlFacts read_html_lines(TextStream& text, const ReadOptions& options,
                          const std::function<void(const HtmlLine&)>& take, HtmlHandler& also) {
  HtmlLines lines(options, take, also);
  scan_html(text, options, lines);
  return lines.facts;
}

}  // namespace regressbot::formats
