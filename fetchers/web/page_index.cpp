#include "fetchers/web/page_index.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "core/text.h"
#include "core/url.h"
#include "fetchers/ci/builds.h"
#include "fetchers/formats/scan/links.h"
#include "fetchers/polling.h"
#include "fetchers/web/report.h"

namespace regressbot::fetchers {
namespace {

// "41/report.xml" for https://ci.example/runs/41/report.xml on the index https://ci.example/runs/.
std::string link_below(const std::string& index, const std::string& link) {
  const Url home = parse_url(index).value_or(Url{});
  std::string name = without_credentials(link);
  for (const std::string& base : {home.origin + home.path.substr(0, home.path.rfind('/') + 1), home.origin + "/"}) {
    if (name.starts_with(base)) {
      name.erase(0, base.size());
      break;
    }
  }
  name.erase(name.find_last_not_of('/') + 1);
  return percent_decode(name);
}

class PageIndex final : public BuildFetcher {
 public:
  PageIndex(const config::Source& source, const FetchEnv& env, const std::string& url, RemoteSite site)
      : BuildFetcher(source, without_credentials(url), Order::as_listed),
        url_(url),
        follow_(source.table.require(&config::Table::pattern, "follow")),
        options_(read_options_of(source, env.limits)),
        web_(env, std::move(site), url) {
    if (options_.target.empty()) {
      options_.target = source.name;  // the link's name would make a new target in every run
    }
  }

 private:
  BuildPage list_builds(const std::string& /*page*/, const std::stop_token& stop) override {
    const Fetched index = web_.get(url_, stop);
    std::vector<Build> builds;
    std::vector<std::string> ids;
    std::set<std::string> seen;
    for (const formats::Link& link : formats::find_links(index.reply.body, options_.limits)) {
      const std::optional<std::string> url = resolve_url(index.url, link.href);
      if (!url || *url == index.url || (!follow_.found_in(link.href) && !follow_.found_in(*url))) {
        continue;
      }
      if (const std::string id = link_below(index.url, *url); seen.insert(id).second) {
        ids.push_back(id);
        builds.push_back(
            {.key = fingerprint(id), .address = *url, .run = {.id = id, .url = without_credentials(*url)}});
      }
    }
    if (builds.empty()) {
      throw InputError(fmt::format("{}: no link matches `follow` ({})", name_of_url(url_), follow_.expression()));
    }
    if (differ_only_in_numbers(ids)) {
      std::ranges::sort(builds, [](const Build& a, const Build& b) { return natural_less(b.run.id, a.run.id); });
    }
    return {.builds = std::move(builds)};
  }

  Readiness read_build(Build& build, const std::stop_token& stop) override {
    build.run.report = read_pages(web_, build.address, web_.get(build.address, stop), options_, stop).report;
    return Readiness::ready;
  }

  std::string url_;
  Pattern follow_;
  formats::ReadOptions options_;
  WebClient web_;
};

}  // namespace

std::unique_ptr<Fetcher> make_page_index(const config::Source& source, const FetchEnv& env, const std::string& url,
                                         RemoteSite site) {
  return std::make_unique<PageIndex>(source, env, url, std::move(site));
}

}  // namespace regressbot::fetchers
