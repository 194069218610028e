#include "tests/rules/story.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "rules/identity/run_indexer.h"
#include "rules/replay.h"

namespace regressbot::testing {

Story::Story(const std::string& toml)
    : config_(config::parse_config("[[source]]\nname = 'ci'\ntype = 'push'\n" + toml, "story.toml")) {}

Run& Story::run(int number) {
  while (runs_.size() <= static_cast<size_t>(number)) {
    runs_.push_back({.id = std::to_string(runs_.size()), .commit = fmt::format("c{}", runs_.size())});
  }
  return runs_[number];
}

Target& Story::target(int number, const std::string& name, const std::string& variant) {
  std::vector<Target>& targets = run(number).report.targets;
  const auto found =
      std::ranges::find_if(targets, [&](const Target& t) { return t.name == name && t.variant == variant; });
  return found != targets.end() ? *found : targets.emplace_back(Target{.name = name, .variant = variant});
}

Case& Story::add(int number, const std::string& name) {
  const size_t slash = name.find('/');
  const bool has_target = slash != std::string::npos;
  return target(number, has_target ? name.substr(0, slash) : "app")
      .cases.emplace_back(Case{.name = has_target ? name.substr(slash + 1) : name});
}

Story& Story::test(const std::string& name, const std::string& letters, const std::string& error) {
  for (int number = 0; number < static_cast<int>(letters.size()); ++number) {
    run(number);
    if (const char letter = letters[number]; letter != '-') {
      Case& record = add(number, name);
      record.cached = letter == 'p' || letter == 'f';
      record.status = static_cast<Status>(std::string_view("?PFSR").find(static_cast<char>(std::toupper(letter))));
      record.message = record.status == Status::failed ? error : "";
    }
  }
  return *this;
}

Story& Story::timed(const std::string& name, int runs, const std::function<double(int)>& seconds) {
  for (int number = 0; number < runs; ++number) {
    if (const double time = seconds(number); time >= 0) {
      Case& record = add(number, name);
      record.status = Status::passed;
      record.seconds = time;
    }
  }
  return *this;
}

Story& Story::steady(int count, int runs, const std::string& target) {
  for (int i = 0; i < count; ++i) {
    test(fmt::format("{}/steady{}", target, i), times(runs, "P"));
  }
  return *this;
}

std::vector<Alert> Story::alerts(const config::Rulebook* rulebook) const {
  const config::Source& source = config_.sources.front();
  Catalog catalog;
  rules::Replay replay(source, rulebook != nullptr ? *rulebook : config_.rules, catalog);
  for (Run each : runs_) {
    replay.add(rules::index_run(each, catalog, source));
  }
  return replay.alerts();
}

Lines Story::findings() const {
  std::map<int64_t, std::string> by_id;
  for (const Alert& alert : alerts()) {
    for (const Finding& f : alert.findings) {
      by_id[f.id] = fmt::format("{} {} {} raised {}{}", to_string(alert.kind), name_of(f.subject), f.first_run->id,
                                f.raised_run->id,
                                f.is_open() ? "" : fmt::format(" {} {}", to_string(f.resolution), f.resolved_run->id));
    }
  }
  Lines lines;
  for (const auto& [id, line] : by_id) {
    lines.push_back(line);
  }
  return lines;
}

// By hand, as the standard's distributions differ from one library to the next.
double Story::jitter(double spread) {
  double sum = -6;
  for (int i = 0; i < 12; ++i) {
    sum += static_cast<double>(random_()) / std::mt19937::max();
  }
  return std::exp(spread * sum);
}

bool Story::chance(double probability) { return static_cast<double>(random_()) < probability * std::mt19937::max(); }

std::string times(int count, const std::string& letters) {
  std::string all;
  for (int i = 0; i < count; ++i) {
    all += letters;
  }
  return all;
}

Lines titles_of(const std::vector<Alert>& alerts) {
  Lines titles;
  for (const Alert& alert : alerts) {
    titles.push_back(alert.title);
  }
  return titles;
}

}  // namespace regressbot::testing
