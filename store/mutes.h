#pragma once

#include <vector>

#include "core/model/alert.h"
#include "store/database.h"

namespace regressbot::store {

class Mutes {
 public:
  explicit Mutes(Database& database) : connection_(database.connection()) {}

  std::vector<Mute> in_force(TimePoint now) const;

  // Replaces an earlier mute of the same alert or glob.
  void add(const Mute& mute);

  // Removes the mute of the same alert or glob. False if there was none.
  bool remove(const Mute& mute);

 private:
  Connection& connection_;
};

}  // namespace regressbot::store
