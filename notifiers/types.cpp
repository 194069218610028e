#include "notifiers/types.h"

#include "core/text.h"
#include "core/url.h"

namespace regressbot::notifiers {

Secret read_webhook(const config::Table& table, std::string_view key) {
  constexpr size_t shortest_key = 12;  // anything shorter is a word such as "services"
  Secret webhook = table.require(&config::Table::secret_url, key);
  const Url url = parse_url(webhook.reveal()).value_or(Url{});
  std::vector<std::string> parts{url.path.substr(url.path.rfind('/') + 1)};
  for (const std::string_view parameter : split(url.query, '&')) {
    if (const size_t equals = parameter.find('='); names_a_credential(parameter.substr(0, equals))) {
      parts.emplace_back(parameter.substr(equals + 1));
    }
  }
  for (const std::string& part : parts) {
    if (part.size() >= shortest_key) {
      const Secret masked_from_now_on(part);
    }
  }
  return webhook;
}

}  // namespace regressbot::notifiers
