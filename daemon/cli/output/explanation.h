#pragma once

#include <span>
#include <string>

#include "rules/explanation.h"
#include "rules/gate/quarantine.h"

namespace regressbot::cli {

struct Explained {
  std::string source;
  rules::Explanation explanation;
  rules::Quarantine quarantine;  // of its source
};

void print_explanation(const Explained& explained);
void print_explanations_as_json(std::span<const Explained> all);

}  // namespace regressbot::cli
