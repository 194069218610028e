#include "daemon/web/settings.h"

#include <algorithm>

#include <arpa/inet.h>
#include <fmt/core.h>

#include "core/model/quarantine.h"
#include "core/text.h"
#include "core/url.h"

namespace regressbot::web {
namespace {

std::string without_brackets(std::string_view host) {
  return std::string(host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host);
}

Address read_address(const config::Table& table) {
  const std::string text = table.text("listen").value_or("127.0.0.1:8990");
  const size_t colon = text.rfind(':');
  const std::string named = text.substr(0, colon);
  Address address{.host = named == "localhost" ? "127.0.0.1" : named.empty() ? "0.0.0.0" : without_brackets(named)};
  const int64_t port = colon == std::string::npos ? -1 : parse_integer(text.substr(colon + 1)).value_or(-1);
  in6_addr parsed{};
  if (port < 0 || port > UINT16_MAX ||
      inet_pton(named.starts_with('[') ? AF_INET6 : AF_INET, address.host.c_str(), &parsed) != 1) {
    table.fail("listen",
               fmt::format(R"('{}' is not an IP address and a port, such as "127.0.0.1:8990" or "[::]:8990")", text));
  }
  address.port = static_cast<uint16_t>(port);
  return address;
}

std::set<Right> read_rights(const config::Table& table) {
  const std::vector<std::string> names = right_names();
  std::set<Right> rights;
  for (const std::string& word : table.texts("may")) {
    const auto found = std::ranges::find(names, word);
    if (found == names.end()) {
      table.fail("may", fmt::format("'{}' is not a right; they are: {}", word, join(names, ", ")));
    }
    rights.insert(static_cast<Right>(found - names.begin()));
  }
  if (rights.empty()) {
    table.fail("may", fmt::format("must list one or more of: {}", join(names, ", ")));
  }
  return rights;
}

Token read_token(const config::Table& table, const std::vector<Token>& earlier) {
  Token token{.secret = table.require(&config::Table::secret, "token"),
              .holder = {table.require(&config::Table::text, "name"), read_rights(table), table.texts("sources")}};
  const std::string& name = token.holder.name;
  if (trim(name).empty() || name == by_the_bot) {
    table.fail("name", name == by_the_bot ? "is the name under which the bot itself acts" : "is empty");
  }
  if (token.secret.empty()) {
    table.fail("token", "is empty");
  }
  if (table.has("sources") && token.holder.sources.empty()) {
    table.fail("sources", "is empty; leave it out to allow every source");
  }
  // Two may share a name, so that a new token can overlap with the one that it replaces.
  for (const Token& other : earlier) {
    if (other.secret.matches(token.secret.reveal())) {
      table.fail("token", fmt::format("is the same as that of '{}'", other.holder.name));
    }
  }
  return token;
}

std::vector<Token> read_tokens(const config::Table& web) {
  std::vector<Token> tokens;
  if (Secret shared = web.secret("token").value_or(Secret()); !shared.empty()) {
    tokens.push_back({std::move(shared), Caller::with_every_right("web.token")});
  }
  for (const config::Table& table : web.tables("tokens")) {
    tokens.push_back(read_token(table, tokens));
  }
  return tokens;
}

}  // namespace

std::string to_string(const Address& address) {
  return fmt::format("{}:{}", address.is_ipv6() ? "[" + address.host + "]" : address.host, address.port);
}

bool is_loopback(std::string_view host) {
  const std::string bare = to_lower(without_brackets(host));
  if (in_addr ipv4{}; inet_pton(AF_INET, bare.c_str(), &ipv4) == 1) {
    return ntohl(ipv4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  }
  if (in6_addr ipv6{}; inet_pton(AF_INET6, bare.c_str(), &ipv6) == 1) {
    return IN6_IS_ADDR_LOOPBACK(&ipv6);
  }
  return bare == "localhost";
}

Settings read_settings(const config::Config& config) {
  const config::Table table = config.web.value_or(config::Table());
  Settings settings{.listen = read_address(table), .tokens = read_tokens(table)};
  const bool is_exposed = !is_loopback(settings.listen.host);
  if (is_exposed && settings.tokens.empty()) {
    table.fail("listen", fmt::format(R"({} is not a loopback address, so it needs token = "${{REGRESSBOT_TOKEN}}")",
                                     to_string(settings.listen)));
  }
  settings.is_private = table.flag("private").value_or(is_exposed);
  if (is_exposed && !settings.is_private) {
    table.fail("private", "can be false only on a loopback address");
  }
  if (settings.is_private && settings.tokens.empty()) {
    table.fail("private", "needs a token to sign in with");
  }
  if (const std::optional<Url> url = parse_url(config.public_url)) {
    settings.public_origin = url->origin;
    settings.public_host = url->host;
    settings.prefix = url->path == "/" ? "" : url->path;
  }
  return settings;
}

}  // namespace regressbot::web
