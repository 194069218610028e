#include "tests/daemon/web/browser.h"

#include <stdexcept>

#include <fmt/core.h>
#include <unistd.h>

#include "core/crypto.h"
#include "core/json.h"

namespace regressbot::testing {

Browser::Browser()
    : port_(free_port()),
      driver_({.arguments = {"chromedriver", fmt::format("--port={}", port_)}}),
      url_(fmt::format("http://127.0.0.1:{}", port_)) {
  if (!eventually([&] { return !driver_.is_running() || http_.send({.url = url_ + "/status"}).ok(); }) ||
      !driver_.is_running()) {
    throw std::runtime_error("chromedriver did not start; scripts/install-packages installs it. " + driver_.err());
  }
  std::vector<std::string> flags{"--headless",
                                 "--disable-gpu",
                                 "--disable-quic",
                                 "--no-first-run",
                                 "--disable-background-networking",
                                 "--disable-component-update",
                                 "--disable-sync",
                                 "--disable-dev-shm-usage",
                                 "--user-data-dir=" + profile_.path().string()};
  if (geteuid() == 0) {
    flags.emplace_back("--no-sandbox");  // Chromium will not start as root otherwise
  }
  Json wishes;
  wishes["capabilities"]["alwaysMatch"]["goog:chromeOptions"]["args"] = flags;
  wishes["capabilities"]["alwaysMatch"]["goog:loggingPrefs"]["browser"] = "WARNING";
  url_ += "/session/" + json_text(command("POST", "/session", wishes), "sessionId");
}

Browser::~Browser() { http_.send({.method = "DELETE", .url = url_}); }

void Browser::open(const std::string& url) { command("POST", "/url", {{"url", url}}); }

void Browser::set_screen(int width, int height, bool is_dark) {
  devtools("Emulation.setDeviceMetricsOverride",
           {{"width", width}, {"height", height}, {"deviceScaleFactor", 1}, {"mobile", false}});
  const Json scheme{{"name", "prefers-color-scheme"}, {"value", is_dark ? "dark" : "light"}};
  devtools("Emulation.setEmulatedMedia", {{"features", Json::array({scheme})}});
}

void Browser::press(const std::vector<std::string>& keys) {
  Json keyboard{{"type", "key"}, {"id", "keyboard"}, {"actions", Json::array()}};
  for (const std::string& key : keys) {
    keyboard["actions"].push_back({{"type", "keyDown"}, {"value", key}});
    keyboard["actions"].push_back({{"type", "keyUp"}, {"value", key}});
  }
  command("POST", "/actions", {{"actions", Json::array({keyboard})}});
}

void Browser::type(const std::string& ascii) {
  std::vector<std::string> keys;
  for (const char key : ascii) {
    keys.emplace_back(1, key);
  }
  press(keys);
}

Json Browser::run(const std::string& script) {
  return command("POST", "/execute/sync", {{"script", script}, {"args", Json::array()}});
}

bool Browser::comes_to_show(const std::string& text) {
  const std::string script =
      "return document.readyState == 'complete' && document.body.innerText.includes(" + dump_json(text) + ")";
  return eventually([&] {
    try {
      return run(script) == true;
    } catch (const std::runtime_error&) {
      return false;  // the page was being replaced
    }
  });
}

std::vector<std::string> Browser::complaints() {
  std::vector<std::string> messages;
  for (const Json& entry : command("POST", "/se/log", {{"type", "browser"}})) {
    messages.push_back(json_text(entry, "message"));
  }
  return messages;
}

std::string Browser::screenshot() {
  return from_base64(command("GET", "/screenshot", nullptr).get<std::string>()).value();
}

Json Browser::command(const std::string& method, const std::string& path, const Json& body) {
  const HttpReply reply = http_.send({.method = method,
                                      .url = url_ + path,
                                      .headers = {{"Content-Type", "application/json"}},
                                      .body = dump_json(body),
                                      .timeout = std::chrono::minutes(2)});
  if (!reply.ok()) {
    throw std::runtime_error(fmt::format("chromedriver: {}: {}{}", path, reply.failure, reply.body));
  }
  return parse_json_or_null(reply.body).at("value");
}

Json Browser::devtools(const std::string& name, const Json& parameters) {
  return command("POST", "/goog/cdp/execute", {{"cmd", name}, {"params", parameters}});
}

}  // namespace regressbot::testing
