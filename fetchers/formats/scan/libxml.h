#pragma once

#include <exception>
#include <string_view>

#include <libxml/parser.h>

// What the XML and HTML scanners share.
namespace regressbot::formats {

// libxml2's duplicate check and its table of names take quadratic time, so these are bounded far above any real use.
inline constexpr size_t most_attributes = 1000;
inline constexpr int most_distinct_names = 100'000;

inline std::string_view text_of(const xmlChar* text, size_t size) {
  return {reinterpret_cast<const char*>(text), size};
}
inline std::string_view text_of(const xmlChar* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

// Safe from any thread, unlike a first use of libxml2 without it.
inline void start_libxml() { [[maybe_unused]] static const bool started = (xmlInitParser(), true); }

// Carries an exception around libxml2's C frames.
class CallbackGuard {
 public:
  // Does nothing once an action has thrown.
  template <typename Action>
  void run(Action action) noexcept {
    try {
      if (!thrown_) {
        action();
      }
    } catch (...) {
      thrown_ = std::current_exception();
    }
  }

  void rethrow() const {
    if (thrown_) {
      std::rethrow_exception(thrown_);
    }
  }

 private:
  std::exception_ptr thrown_;
};

}  // namespace regressbot::formats
