#include "core/url.h"

#include <memory>
#include <vector>

#include <curl/curl.h>

#include "core/secret.h"
#include "core/text.h"

namespace regressbot {
namespace {

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

class CurlUrl {
 public:
  // A second call resolves `text` against what the first one set.
  bool set(std::string_view text) {
    const std::string spelled = replace_all(trim(text), " ", "%20");
    if (contains(spelled, std::string_view("\0", 1)) ||
        curl_url_set(handle_.get(), CURLUPART_URL, spelled.c_str(), 0) != CURLUE_OK) {
      return false;
    }
    const std::string scheme = get(CURLUPART_SCHEME);
    return scheme == "http" || scheme == "https";
  }

  std::string get(CURLUPart part) const {
    char* text = nullptr;
    curl_url_get(handle_.get(), part, &text, CURLU_NO_DEFAULT_PORT);
    const CurlText owned(text, curl_free);
    return owned ? owned.get() : "";
  }

 private:
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> handle_{curl_url(), curl_url_cleanup};
};

}  // namespace

std::optional<Url> parse_url(std::string_view text) {
  CurlUrl url;
  if (!url.set(text)) {
    return std::nullopt;
  }
  const std::string host = to_lower(url.get(CURLUPART_HOST));
  const std::string port = url.get(CURLUPART_PORT);
  return Url{.origin = url.get(CURLUPART_SCHEME) + "://" + host + (port.empty() ? "" : ":" + port),
             .host = host,
             .path = url.get(CURLUPART_PATH),
             .query = url.get(CURLUPART_QUERY)};
}

std::optional<std::string> resolve_url(std::string_view base, std::string_view reference) {
  CurlUrl url;
  reference = trim(reference.substr(0, reference.find('#')));
  if (!url.set(base.substr(0, base.find('#'))) || (!reference.empty() && !url.set(reference))) {
    return std::nullopt;
  }
  return url.get(CURLUPART_URL);
}

bool same_origin(std::string_view a, std::string_view b) {
  const std::optional<Url> first = parse_url(a);
  const std::optional<Url> second = parse_url(b);
  return first && second && first->origin == second->origin;
}

std::string without_credentials(std::string_view url) {
  const std::optional<Url> parts = parse_url(url);
  if (!parts) {
    return {};
  }
  std::vector<std::string> kept;
  for (const std::string_view parameter : split(parts->query, '&')) {
    const bool secret = names_a_credential(parameter.substr(0, parameter.find('='))) || redact(parameter) != parameter;
    if (!parameter.empty() && !secret) {
      kept.emplace_back(parameter);
    }
  }
  return redact(parts->origin + parts->path + (kept.empty() ? "" : "?" + join(kept, "&")));
}

std::string percent_encode(std::string_view text) {
  if (text.empty()) {
    return {};
  }
  return CurlText(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free).get();
}

std::string percent_decode(std::string_view text) {
  if (text.empty()) {
    return {};
  }
  int size = 0;
  const CurlText decoded(curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size), curl_free);
  return {decoded.get(), static_cast<size_t>(size)};
}

}  // namespace regressbot
