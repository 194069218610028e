#pragma once

#include <string>
#include <vector>

#include "core/http.h"
#include "core/json_fwd.h"
#include "tests/support/process.h"

namespace regressbot::testing {

// Headless Chromium, driven through the chromedriver on PATH. Throws if the browser refuses a command.
class Browser {
 public:
  // What WebDriver types for these keys.
  static constexpr const char* tab = "\uE004";
  static constexpr const char* enter = "\uE007";

  Browser();
  ~Browser();

  void open(const std::string& url);
  void set_screen(int width, int height, bool is_dark);

  // Presses each key in turn, wherever the focus is.
  void press(const std::vector<std::string>& keys);
  void type(const std::string& ascii);

  // What this body of a JavaScript function returns.
  Json run(const std::string& script);

  // Waits for the page to hold `text`, as after a form was sent.
  bool comes_to_show(const std::string& text);

  // The console's complaints since the last call, which include whatever the content security policy blocked.
  std::vector<std::string> complaints();

  // A PNG.
  std::string screenshot();

 private:
  Json command(const std::string& method, const std::string& path, const Json& body);
  Json devtools(const std::string& name, const Json& parameters);

  Scratch profile_;
  int port_;
  Process driver_;
  CurlHttp http_;
  std::string url_;  // of the driver, and then of its session
};

}  // namespace regressbot::testing
