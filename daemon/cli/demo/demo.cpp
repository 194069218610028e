#include <atomic>
#include <cstdlib>
#include <iostream>
#include <system_error>

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/text.h"
#include "daemon/cli/commands/commands.h"
#include "daemon/cli/daemon.h"
#include "daemon/cli/demo/site.h"
#include "daemon/cli/demo/story.h"
#include "daemon/cli/new_file.h"
#include "daemon/cli/output/gate.h"
#include "daemon/cli/output/help.h"
#include "daemon/cli/output/terminal.h"
#include "daemon/cli/signals.h"
#include "daemon/judge/gate/gate.h"
#include "fetchers/formats/read.h"
#include "store/outbox.h"

namespace regressbot::cli {
namespace {

constexpr std::string_view demo_config = R"([web]
listen = {listen}
token = "{token}"

[log]
level = "warning"

[[source]]
name = "shop"
type = "page"
urls = [{urls}]
every = "200ms"

# The story ends, and then no new run is due.
[rules.stale]
enabled = false
)";

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = std::filesystem::temp_directory_path() / "regressbot-demo-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(), name);
    }
    path_ = name;
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// In one piece, as the daemon writes its messages from another thread.
void say(const std::string& lines) { std::cout << lines + "\n" << std::flush; }

// Moves the story on by a run when the reader has had time for the last one, and the daemon has told all of it.
class Narrator {
 public:
  Narrator(std::filesystem::path folder, Duration pace) : folder_(std::move(folder)), pace_(pace) {}

  void begin() {
    announce();
    has_begun_ = true;
  }

  void between_polls(DemoSite::Pages& pages) {
    const Duration pause = run_ < story::last_quiet_run ? Duration() : pace_;
    if (!has_begun_ || has_ended_ || clock_.uptime() - published_at_ < pause || !is_all_told()) {
      return;
    }
    if (run_ == story::last_run) {
      has_ended_ = true;
      return;
    }
    if (const std::vector<story::PullRequest> pulls = story::pull_requests_after(run_); pulls_shown_ < pulls.size()) {
      show_pull_request(pulls[pulls_shown_++]);
      published_at_ = clock_.uptime();
      return;
    }
    pulls_shown_ = 0;
    pages = story::pages_of(++run_);
    published_at_ = clock_.uptime();
    announce();
  }

  bool has_ended() const { return has_ended_; }

 private:
  void announce() const {
    if (const std::string_view event = story::event_before(run_); !event.empty()) {
      say(fmt::format("{}  {}\n", paint(Tone::accent, fmt::format("▸ Run {}", run_)), paint(Tone::faint, event)));
    }
  }

  void show_pull_request(const story::PullRequest& pull) const {
    const config::Config config = config::load_config(folder_ / "regressbot.toml");
    store::Database database(config.database);
    Run run{.report = formats::read_report(pull.report, {}), .selective = true, .proposal = {.pull = pull.number}};
    const GateVerdict verdict =
        daemon::Gate(config, database, clock_).judge(config.sources.front(), std::move(run), {});
    const CapturedOutput output(terminal_width(), wants_colour());
    print_gate_verdict(config.sources.front().name, verdict);
    say(fmt::format("{}  {}\n\n{}", paint(Tone::accent, fmt::format("▸ Pull request #{}", pull.number)),
                    paint(Tone::faint, pull.event), output.text));
  }

  bool is_all_told() const {
    store::Database database(folder_ / "regressbot.db", store::Database::Access::read);
    return store::Outbox(database).waiting("console").empty();
  }

  std::filesystem::path folder_;
  Duration pace_;
  SystemClock clock_;
  int run_ = 1;
  size_t pulls_shown_ = 0;  // of those that follow this run
  Duration published_at_{};
  std::atomic<bool> has_begun_ = false;
  std::atomic<bool> has_ended_ = false;
};

std::string config_for_demo(const DemoSite& site, const std::string& listen) {
  std::vector<std::string> urls;
  for (const auto& [path, page] : story::pages_of(1)) {
    urls.push_back(config::toml_string(site.url() + path));
  }
  return fmt::format(demo_config, fmt::arg("listen", config::toml_string(listen)),
                     fmt::arg("token", to_hex(random_bytes(16))), fmt::arg("urls", join(urls, ", ")));
}

void introduce_demo(const Daemon& daemon) {
  say(
      fmt::format("{}\nThis is the real daemon, polling the test results of a made-up web shop on this machine.\n"
                  "What it prints here is what it would send to your chat.\n\nDashboard: {}\n",
                  paint(Tone::strong, "regressbot demo"), paint(Tone::accent, daemon.dashboard()->url())));
}

void invite_to_explore(const Daemon& daemon, const std::filesystem::path& config_file) {
  say(
      fmt::format("{0} Two alerts are still open, and the daemon runs until Ctrl-C.\n\n"
                  "  See them, mute or accept them   {1}\n"
                  "  Or, in another terminal         {2} -c {3} alerts\n"
                  "  Then watch your own CI          {2} init URL\n",
                  paint(Tone::strong, "That is the story."), paint(Tone::accent, daemon.dashboard()->sign_in_url()),
                  program_name(), config_file.string()));
}

Exit run_demo(const Arguments& arguments) {
  setenv("no_proxy", "127.0.0.1", 1);
  const Duration pace = *arguments.duration("--pace");
  const Signals signals(Signals::HangUp::stops, Exit::done);
  const TemporaryFolder folder;
  const std::filesystem::path config_file = folder.path() / "regressbot.toml";
  Narrator narrator(folder.path(), pace);
  const DemoSite site(story::pages_of(1), [&](DemoSite::Pages& pages) { narrator.between_polls(pages); });
  write_new_file(config_file, config_for_demo(site, arguments.text("--listen")));
  Daemon daemon(config_file);
  introduce_demo(daemon);
  narrator.begin();
  for (SystemClock clock; !narrator.has_ended();) {
    if (!clock.sleep_for(std::chrono::milliseconds(100), signals.stop())) {
      return Exit::done;
    }
  }
  if (!arguments.has("--once")) {
    invite_to_explore(daemon, config_file);
    daemon.follow_config(signals.stop());
  }
  return Exit::done;
}

}  // namespace

Command demo_command() {
  return {.name = "demo",
          .summary = "See it work, with no account or network",
          .description =
              "Runs the real daemon on sample pages that change over time. In about half a minute a test "
              "breaks, the gate excuses one pull request and blocks another, a test is disabled, one slows down, and "
              "the first recovers. Then it serves the "
              "dashboard until Ctrl-C. Everything is kept in a temporary folder, which it removes.",
          .options = {{.name = "--listen",
                       .value = "ADDRESS",
                       .help = "Of the dashboard; port 0 picks a free one",
                       .fallback = "127.0.0.1:0"},
                      {.name = "--pace", .value = "DURATION", .help = "The pause between runs", .fallback = "1.5s"},
                      {.name = "--once", .help = "Exit when the story ends"}},
          .examples = {{"Watch the story", "demo"}, {"Check an installation", "demo --once --pace 0"}},
          .run = run_demo};
}

}  // namespace regressbot::cli
