#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace regressbot::web {

enum class Right : uint8_t {
  upload,  // ingest and gate
  read,
  triage,  // mute, accept and quarantine
};

// In the order of Right.
std::vector<std::string> right_names();

// Who asks, and what they may do. Each `require` throws a Refusal: 401 for nobody, and 403 for a token.
struct Caller {
  std::string name;  // empty: nobody showed a token
  std::set<Right> rights;
  std::vector<std::string> sources;  // globs; empty: all

  static Caller with_every_right(std::string name);

  bool may(Right right) const { return rights.contains(right); }
  bool may_use(std::string_view source) const;

  void require(Right right) const;
  void require_source(std::string_view source) const;

  // For what touches every source. `what` names it.
  void require_every_source(std::string_view what) const;
};

}  // namespace regressbot::web
