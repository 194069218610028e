#include "notifiers/text/alert_text.h"

#include "notifiers/text/describe.h"
#include "notifiers/text/markup.h"

namespace regressbot::notifiers {

std::string alerts_as_markdown(std::span<const Alert> alerts) {
  std::vector<Section> sections;
  for (const Alert& alert : alerts) {
    sections.push_back(describe({.turn = Turn::standing, .alert = alert}, {.findings = 20}));
  }
  return sections.empty() ? "" : render(sections, markdown_dialect()) + "\n";
}

}  // namespace regressbot::notifiers
