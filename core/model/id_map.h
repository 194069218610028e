#pragma once

#include <array>
#include <memory>
#include <vector>

#include "core/model/results.h"

namespace regressbot {

// A value for each id, which is the default one until it is written. Ids are never used twice, so those in use are a
// few stretches of an ever longer range; only the pages that were written to take memory. References stay valid.
template <typename Value>
class IdMap {
 public:
  static constexpr TestId page_size = 64;
  using Page = std::array<Value, page_size>;

  const Value& operator[](TestId id) const {
    const size_t number = id / page_size;
    return number < pages_.size() && pages_[number] ? (*pages_[number])[id % page_size] : unwritten;
  }

  Value& operator[](TestId id) {
    const size_t number = id / page_size;
    if (number >= pages_.size()) {
      pages_.resize(number + 1);
    }
    if (!pages_[number]) {
      pages_[number] = std::make_unique<Page>();
    }
    return (*pages_[number])[id % page_size];
  }

  // Calls `visit(first_id, page)` for each page that was written to, in order.
  template <typename Visit>
  void for_each_page(Visit visit) const {
    for (TestId number = 0; number < pages_.size(); ++number) {
      if (pages_[number]) {
        visit(number * page_size, *pages_[number]);
      }
    }
  }

  // In order. `fits(id, value)` must be false for the default value.
  template <typename Fits>
  std::vector<TestId> ids_where(Fits fits) const {
    std::vector<TestId> ids;
    for_each_page([&](TestId first, const Page& page) {
      for (TestId offset = 0; offset < page_size; ++offset) {
        if (fits(first + offset, page[offset])) {
          ids.push_back(first + offset);
        }
      }
    });
    return ids;
  }

 private:
  static constexpr Value unwritten{};

  std::vector<std::unique_ptr<Page>> pages_;
};

}  // namespace regressbot
