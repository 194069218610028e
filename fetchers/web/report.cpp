#include "fetchers/web/report.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "core/text.h"
#include "core/url.h"
#include "fetchers/formats/readers/page/join.h"
#include "fetchers/formats/scan/links.h"
#include "fetchers/polling.h"

namespace regressbot::fetchers {
namespace {

constexpr size_t most_report_pages = 1000;

std::optional<std::string> page_after(const Fetched& fetched, const Report& report, const Limits& limits) {
  std::optional<std::string> reference = next_page_link(fetched.reply);
  if (!reference && report.format == "page") {
    const std::vector<formats::Link> links = formats::find_links(fetched.reply.body, limits);
    if (const auto next = std::ranges::find_if(links, &formats::Link::is_next); next != links.end()) {
      reference = next->href;
    }
  }
  return reference ? resolve_url(fetched.url, *reference) : std::nullopt;
}

}  // namespace

WebReport read_pages(const WebClient& web, const std::string& url, Fetched first, formats::ReadOptions options,
                     const std::stop_token& stop) {
  // Every page is read under the first one's name, so that rows without a label make one target.
  options.name = without_credentials(url);
  WebReport whole;
  std::set<std::string> visited{url, first.url};
  size_t bytes = 0;
  for (Fetched page = std::move(first);;) {
    Report report = formats::read_report(page.reply.body, options);
    const std::optional<std::string> next = page_after(page, report, options.limits);
    whole.fingerprint = fingerprint(whole.fingerprint + fingerprint(page.reply.body));
    append_report(whole.report, std::move(report));
    if (!next || !visited.insert(*next).second) {
      break;
    }
    bytes += page.reply.body.size();
    if (visited.size() > most_report_pages || bytes > options.limits.report_size) {
      throw OverLimit(fmt::format("{}: goes on for more than {} or {} (limits.report_size)", options.name,
                                  count_of(most_report_pages, "page"), count_of(options.limits.report_size, "byte")));
    }
    whole.is_paged = true;
    page = web.get(*next, stop);
  }
  formats::join_pages(whole.report);
  require_results(whole.report, options.name);
  whole.fingerprint = execution_fingerprint(whole.report, whole.fingerprint);
  return whole;
}

Report read_url(const std::string& url, const formats::ReadOptions& options, Http& http, Clock& clock) {
  const WebClient web({http, clock, options.limits},
                      {.max_size = options.limits.report_size, .size_setting = "limits.report_size"}, url);
  return read_pages(web, url, web.get(url, {}), options, {}).report;
}

}  // namespace regressbot::fetchers
