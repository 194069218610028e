#include "notifiers/alert_text.h"

#include "notifiers/describe.h"
#include "notifiers/markup.h"

namespace regressbot::notifiers {
namespace {

std::string alerts_in(const Dialect& dialect, std::span<const Alert> alerts) {
  std::vector<Section> sections;
  for (const Alert& alert : alerts) {
    sections.push_back(describe({.turn = Turn::standing, .alert = alert}, {.findings = 20}));
  }
  return sections.empty() ? "" : render(sections, dialect) + "\n";
}

}  // namespace

std::string alerts_as_text(std::span<const Alert> alerts) { return alerts_in(plain_dialect(), alerts); }
std::string alerts_as_markdown(std::span<const Alert> alerts) { return alerts_in(markdown_dialect(), alerts); }

}  // namespace regressbot::notifiers
