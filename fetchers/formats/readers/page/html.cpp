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

// Nothing is read from a `hidden` element, and only rows and subheadings from a `collapsed` one.
enum class Role { inline_text, block, preformatted, table, row, cell, title, collapsed, hidden };

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// Icon fonts draw a word such as "check_circle" as a picture.
bool is_hidden(const Element& element) {
  return is_one_of(element.name, {"script", "style", "template", "noscript", "svg", "select", "mat-icon"}) ||
         (element["aria-hidden"] == "true" && is_one_of(element.name, {"i", "span"})) ||
         contains(element["class"], "material-icons") || contains(element["class"], "material-symbols");
}

bool is_collapsed(const Element& element) {
  static const Pattern not_displayed(R"(display\s*:\s*none)");
  return has_attribute(element, "hidden") || not_displayed.found_in(element["style"]);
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

struct LineSoFar {
  std::vector<std::string> cells;
  std::vector<CellMarkup> markups;
  CellMarkup markup;
  std::string text;
  std::string label;
  bool in_cell = false;
  bool is_shown = false;
};

struct OpenTable {
  size_t number = 0;
  LineSoFar interrupted;  // the row around it
};

class HtmlLines final : public HtmlHandler {
 public:
  HtmlLines(const ReadOptions& options, const std::function<void(const HtmlLine&)>& take,
            const std::function<bool(size_t)>& holds_results, HtmlHandler& also)
      : take_(take), holds_results_(holds_results), also_(also), longest_(2 * options.limits.name_size) {}

  void open(const Element& element) override {
    also_.open(element);
    open_sections_ += is_section(element.name) ? 1 : 0;
    facts.asks_for_password |= element.name == "input" && equals_ignoring_case(element["type"], "password");
    facts.has_script |= element.name == "script";
    // A status may be only an icon with a label.
    for (const std::string_view attribute : {"aria-label", "alt", "title"}) {
      if (line_.in_cell && line_.label.empty()) {
        line_.label = element[attribute];
      }
    }
    const Role role = role_in_place(element);
    if (!collapsed_at_ && is_collapsed(element)) {
      collapsed_at_ = roles_.size();
    }
    if (role == Role::table) {
      open_table();
    } else if (role == Role::row) {
      end_line();
    } else if (role == Role::cell) {
      end_cell();
      line_.in_cell = true;
      line_.is_shown |= !collapsed_at_;
      line_.text.clear();
      line_.markup = {.columns = span_of(element["colspan"], most_cells),
                      .rows = span_of(element["rowspan"], SIZE_MAX),
                      .is_header = element.name == "th"};
    } else if (role == Role::block || role == Role::preformatted) {
      break_text();
    }
    if (line_.in_cell) {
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
      line_ = std::move(tables_.back().interrupted);
      tables_.pop_back();
    } else if (kind_of(name)) {
      kind_ = HtmlLine::Kind::text;
    }
    roles_.pop_back();
    if (collapsed_at_ == roles_.size()) {
      collapsed_at_.reset();
    }
  }

  void text(std::string_view text) override {
    also_.text(text);
    if (is_inside(Role::hidden) || is_inside(Role::collapsed)) {
      return;
    }
    if (is_inside(Role::title)) {
      facts.title += facts.title.size() < kept_message_bytes ? text : "";
      return;
    }
    line_.is_shown |= !collapsed_at_;
    while (is_inside(Role::preformatted) && !line_.in_cell && contains(text, "\n")) {
      line_.text += text.substr(0, text.find('\n'));
      text.remove_prefix(text.find('\n') + 1);
      end_line();
      line_.is_shown = !collapsed_at_;
    }
    line_.text += line_.text.size() < longest_ ? text : "";
  }

  void end() override {
    facts.is_cut_off = std::ranges::count(roles_, Role::table) + std::ranges::count(roles_, Role::row) > 0;
    facts.ends_in_section = open_sections_ > 0;
  }

  // Cut off until `end` is called: it never is if the input ends inside a tag or a script.
  HtmlFacts facts{.is_cut_off = true};

 private:
  bool is_inside(Role role) const { return !roles_.empty() && roles_.back() == role; }

  Role role_in_place(const Element& element) const {
    const Role role = is_inside(Role::hidden) ? Role::hidden : role_of(element);
    if (role == Role::hidden || role == Role::table || role == Role::row) {
      return role;
    }
    const bool heads_rows = !line_.in_cell && kind_of(element.name) == HtmlLine::Kind::subheading;
    return is_collapsed(element) || (is_inside(Role::collapsed) && !heads_rows) ? Role::collapsed : role;
  }

  void open_table() {
    if (!line_.in_cell || !(collapsed_at_ || holds_results_(tables_.back().number))) {
      end_line();
    }
    tables_.push_back({++tables_seen_, std::exchange(line_, {})});
  }

  void note_markup(const Element& element) {
    constexpr size_t longest_looks = 500;
    if (line_.markup.looks.size() < longest_looks) {
      line_.markup.looks.append(element["class"].substr(0, longest_looks)).append(" ");
      line_.markup.looks.append(element["src"].starts_with("data:") ? "" : base_name(element["src"])).append(" ");
    }
    if (element.name == "a" && line_.markup.anchor.empty()) {
      line_.markup.anchor = element["name"].empty() ? element["id"] : element["name"];
    }
  }

  std::string take_text() {
    static const Pattern spaces(R"(\s+)");
    return std::string(trim(spaces.replace_all(with_plain_spaces(std::exchange(line_.text, {})), " ")));
  }

  void break_text() {
    if (line_.in_cell) {
      line_.text += line_.text.size() < longest_ ? " " : "";
    } else if (line_.cells.empty()) {
      end_line();
    }
  }

  void end_cell() {
    if (std::exchange(line_.in_cell, false) && line_.cells.size() < most_cells) {
      const std::string shown = take_text();
      line_.cells.push_back(shown.empty() ? line_.label : shown);
      line_.markups.push_back(std::move(line_.markup));
    }
    line_.label.clear();
  }

  void end_line() {
    end_cell();
    if (!line_.cells.empty()) {
      take_({HtmlLine::Kind::row, std::move(line_.cells), std::move(line_.markups), tables_.back().number,
             tables_.size() - 1, !line_.is_shown});
    } else if (!trim(line_.text).empty()) {
      take_({.kind = kind_,
             .cells = is_inside(Role::preformatted) ? cells_of(line_.text) : std::vector{take_text()},
             .is_hidden = !line_.is_shown});
    }
    line_ = {};
  }

  static constexpr size_t most_cells = 64;

  const std::function<void(const HtmlLine&)>& take_;
  const std::function<bool(size_t)>& holds_results_;
  HtmlHandler& also_;
  size_t longest_;
  std::vector<Role> roles_;                                    // of the open elements
  std::optional<size_t> collapsed_at_;                         // the place there of the outermost that is not displayed
  std::vector<OpenTable> tables_ = std::vector<OpenTable>(1);  // the first is for rows outside any
  size_t tables_seen_ = 0;
  size_t open_sections_ = 0;
  HtmlLine::Kind kind_ = HtmlLine::Kind::text;
  LineSoFar line_;
};

}  // namespace

HtmlFacts read_html_lines(TextStream& text, const ReadOptions& options,
                          const std::function<void(const HtmlLine&)>& take,
                          const std::function<bool(size_t table)>& holds_results, HtmlHandler& also) {
  HtmlLines lines(options, take, holds_results, also);
  scan_html(text, options, lines);
  return lines.facts;
}

}  // namespace regressbot::formats
