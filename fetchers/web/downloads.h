#pragma once

#include <deque>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "core/system/spool.h"
#include "fetchers/fetcher.h"

namespace regressbot::fetchers {

// The bodies of a run that takes several requests. They wait here, out of memory, until the last has come, so that a
// poll holds no half-read report while it waits for a server. Add them all before taking any.
class Downloads {
 public:
  explicit Downloads(WaitForRoom wait_for_room) : wait_for_room_(std::move(wait_for_room)) {}

  void add(std::string_view body) {
    spool_.append(body);
    sizes_.push_back(body.size());
  }

  size_t bytes() const { return spool_.size(); }
  bool empty() const { return sizes_.empty(); }

  // The oldest that has not been taken, once there is room in memory for them all.
  std::string take(const std::stop_token& stop) {
    wait_for_room_(bytes(), stop);
    std::string body = spool_.read_up_to(sizes_.front());
    sizes_.pop_front();
    return body;
  }

 private:
  WaitForRoom wait_for_room_;
  Spool spool_;
  std::deque<size_t> sizes_;
};

}  // namespace regressbot::fetchers
