#include <fmt/core.h>

#include "core/pattern.h"
#include "core/text.h"
#include "core/utf8.h"
#include "fetchers/formats/other_output.h"
#include "fetchers/formats/readers/page/builder.h"
#include "fetchers/formats/readers/page/html.h"
#include "fetchers/formats/readers/page/html_targets.h"
#include "fetchers/formats/readers/page/pytest_html.h"
#include "fetchers/formats/readers/readers.h"
#include "fetchers/formats/spaces.h"

namespace regressbot::formats {
namespace {

std::string describe_html(const HtmlFacts& facts) {
  static const Pattern sign_in(R"((?i)\b(sign|log)[ -]?(in|on)\b)");
  const std::string title = printable(shorten(trim(facts.title), 80));
  const std::string titled = title.empty() ? "" : fmt::format(" (\"{}\")", title);
  if (facts.asks_for_password || sign_in.found_in(title)) {
    return fmt::format("a sign-in page{}, not test results; check the credentials", titled);
  }
  return fmt::format("an HTML page{} with no table of test results{}", titled,
                     facts.has_script ? "; if a script draws the table, fetch the page with a `command` source" : "");
}

void refuse_if_cut_off(const HtmlFacts& facts, const ReportBuilder& builder) {
  if (facts.is_cut_off) {
    builder.refuse("cut off: the HTML ends inside a table or a tag");
  }
}

void refuse_if_empty(ReportBuilder& builder) {
  if (builder.document().report.targets.empty()) {
    throw NotAReport(fmt::format("{}: the page's table holds no test results", builder.options().name));
  }
}

// Only the whole of a page shows which kind it is, so it is read as each kind at once. `wanted` is the first to try.
void read_html_page(TextStream& text, ReportBuilder& builder, const Format& wanted) {
  const ReadOptions& options = builder.options();
  const std::string other_output = describe_other_output(file_head_of(text.head()));
  PageBuilder explorer(builder);
  PytestHtml pytest(options);
  HtmlRows tables(options);
  // A result page has one target, so it would merge the tests that a Suite or Browser column tells apart.
  const auto is_result_page = [&] {
    return explorer.has_seen_page() &&
           (explorer.has_named_target() || !tables.has_groups() || options.format == page_format.name);
  };
  const auto take_line = [&](const HtmlLine& line) {
    if (!is_result_page()) {
      tables.add_line(line);
    }
    if (&wanted == &page_format && !line.is_hidden) {
      explorer.add_line(line.cells);
    }
  };
  const auto holds_results = [&](size_t table) { return tables.holds_results(table); };
  const HtmlFacts facts = read_html_lines(text, options, take_line, holds_results, pytest);
  const bool is_pytest = pytest.is_recognised() && &wanted != &table_format;
  if (is_result_page()) {
    refuse_if_cut_off(facts, builder);
    explorer.finish();
    refuse_if_empty(builder);
    return;
  }
  builder.start_over();
  if (is_pytest) {
    refuse_if_cut_off(facts, builder);
    pytest.add_results(builder);
  } else if (&wanted != &pytest_html_format && add_html_targets(tables, std::string(trim(facts.title)), builder)) {
    refuse_if_cut_off(facts, builder);
    if (facts.ends_in_section) {
      builder.mark_incomplete("the HTML does not end, so more tables may have followed");
    }
  } else {
    throw NotAReport(fmt::format("{}: {}", options.name, other_output.empty() ? describe_html(facts) : other_output));
  }
  builder.document().report.format = is_pytest ? pytest_html_format.name : table_format.name;
}

// Where the next page starts in a line, or 0. A saved page ends without a line break, so joined files share a line.
size_t next_page_in(std::string_view line) {
  static const Pattern last_line(
      R"((?i)^(.*target status: [a-z ]+?|\|.*\|)(?:\x{FEFF}?target: \S+\[[[:xdigit:]]+\]\s*$))");
  static const Pattern before_row(R"((?i)^([^|]*target status: [a-z]+)\|)");
  const std::optional<std::string> end = last_line.capture(line);
  return (end ? end : before_row.capture(line)).value_or("").size();
}

void read_text_page(TextStream& text, ReportBuilder& builder) {
  PageBuilder page(builder);
  LineReader lines(text, 2 * builder.options().limits.name_size + kept_message_bytes);
  bool is_bordered = false;
  while (const std::optional<std::string_view> line = lines.next()) {
    const std::string_view trimmed = trim(*line);
    if (lines.is_unterminated() && is_bordered && trimmed.starts_with('|') && !trimmed.ends_with('|')) {
      builder.refuse(fmt::format("line {}: cut off inside a row", lines.number()));
    }
    is_bordered = trimmed.starts_with('|') && trimmed.ends_with('|');
    const size_t next_page = next_page_in(*line);
    page.add_line(cells_of(line->substr(0, next_page)));
    page.add_line(cells_of(line->substr(next_page)));
  }
  page.finish();
  refuse_if_empty(builder);
}

// A log can have a line that looks like a row or a title, so it takes a header, a last line, or mostly rows.
bool has_page_lines(std::string_view head) {
  static const Pattern some_sign(R"((?i)status|passed|failed|suppressed|skipped|error|flaky|timed out|broken)");
  static const Pattern own_line(
      matching_any_space(R"((?im)target status:\**(?:\s| )*[a-z]|^\W*target:.*\[[[:xdigit:]]{16})"));
  if (own_line.found_in(head)) {
    return true;
  }
  PageTable table;
  size_t rows = 0;
  size_t lines = 0;
  bool has_header = false;
  for (const std::string_view line : split(head, '\n')) {
    lines += trim(line).empty() ? 0 : 1;
    if (some_sign.found_in(line)) {
      const std::vector<std::string> cells = cells_of(line);
      has_header |= table.read_header(cells);
      rows += table.read_row(cells) ? 1 : 0;
    }
  }
  return table.has_time_columns() || (rows > 0 && (has_header || 2 * rows >= lines));
}

// The table of an HTML page may come after megabytes of scripts, so only reading it all can tell.
bool is_page(const FileHead& file_head) {
  return file_head.syntax == Syntax::html || (file_head.syntax == Syntax::text && has_page_lines(file_head.head));
}

void read_page(TextStream& text, ReportBuilder& builder) {
  if (file_head_of(text.head()).syntax == Syntax::html) {
    read_html_page(text, builder, page_format);
  } else {
    read_text_page(text, builder);
  }
}

bool is_html_page(const FileHead& file_head) { return file_head.syntax == Syntax::html; }
void read_html_table(TextStream& text, ReportBuilder& builder) { read_html_page(text, builder, table_format); }
void read_pytest_html(TextStream& text, ReportBuilder& builder) { read_html_page(text, builder, pytest_html_format); }

}  // namespace

const Format page_format{"page", Syntax::text, is_page, read_page};
const Format pytest_html_format{"pytest-html", Syntax::html, is_html_page, read_pytest_html};
const Format table_format{"table", Syntax::html, is_html_page, read_html_table};

}  // namespace regressbot::formats
