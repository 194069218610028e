#include "fetchers/web/report.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "core/text.h"
#include "core/url.h"
#include "fetchers/formats/readers/page/join.h"
#include "fetchers/formats/scan/links.h"
#include "fetchers/polling.h"
#include "fetchers/web/downloads.h"

namespace regressbot::fetchers {
namespace {

constexpr size_t most_report_pages = 1000;

std::optional<std::string> page_after(const Fetched& fetched, bool is_result_page, const Limits& limits) {
  std::optional<std::string> reference = next_page_link(fetched.reply);
  if (!reference && is_result_page) {
    const std::vector<formats::Link> links = formats::find_links(fetched.reply.body, limits);
    if (const auto next = std::ranges::find_if(links, &formats::Link::is_next); next != links.end()) {
      reference = next->href;
    }
  }
  return reference ? resolve_url(fetched.url, *reference) : std::nullopt;
}

void add_page(WebReport& whole, const std::string& body, const formats::ReadOptions& options) {
  append_report(whole.report, formats::read_report(body, options));
  whole.fingerprint = fingerprint(whole.fingerprint + fingerprint(body));
}

}  // namespace

WebReport read_pages(const WebClient& web, const std::string& url, Fetched first, formats::ReadOptions options,
                     const std::stop_token& stop, bool may_be_empty) {
  // Every page is read under the first one's name, so that rows without a label make one target.
  options.name = without_credentials(url);
  // The first page may be read twice, and `limits.tests` is for all pages together, so no target is handed over early.
  options.take_target = nullptr;
  WebReport whole;
  add_page(whole, first.reply.body, options);
  const bool is_result_page = whole.report.format == "page" || whole.report.format == "table";
  std::set<std::string> visited{url, first.url};
  std::optional<std::string> next = page_after(first, is_result_page, options.limits);
  if (next && !visited.contains(*next)) {
    // The first page is read again with the others, so that it is not in memory while they are fetched.
    whole = {.is_paged = true};
    Downloads pages = web.new_downloads();
    pages.add(std::exchange(first.reply.body, {}));
    while (next && visited.insert(*next).second) {
      if (visited.size() > most_report_pages || pages.bytes() > options.limits.report_size) {
        throw OverLimit(fmt::format("{}: goes on for more than {} or {} (limits.report_size)", options.name,
                                    count_of(most_report_pages, "page"), count_of(options.limits.report_size, "byte")));
      }
      const Fetched page = web.get(*next, stop);
      pages.add(page.reply.body);
      next = page_after(page, is_result_page, options.limits);
    }
    while (!pages.empty()) {
      add_page(whole, pages.take(stop), options);
    }
  }
  formats::join_pages(whole.report);
  // A result page without rows may be of tests that are still running.
  if (!may_be_empty || is_result_page || !whole.report.complete) {
    require_results(whole.report, options.name);
  }
  whole.fingerprint = execution_fingerprint(whole.report, whole.fingerprint);
  return whole;
}

Report read_url(const std::string& url, const formats::ReadOptions& options, Http& http, Clock& clock) {
  const WebClient web({http, clock, options.limits},
                      {.max_size = options.limits.report_size, .size_setting = "limits.report_size"}, url);
  return read_pages(web, url, web.get(url, {}), options, {}).report;
}

}  // namespace regressbot::fetchers
