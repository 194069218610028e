#pragma once

#include <cstddef>

namespace regressbot {

// Input past one of these is refused, with a message that names it as the config's [limits] table does.
struct Limits {
  size_t report_size = size_t{512} << 20;  // bytes of one file or reply, as it arrives
  size_t unpacked_size = size_t{2} << 30;  // bytes of all that one archive or compressed file unpacks to
  size_t archive_entries = 200'000;        // files in one archive or folder
  size_t depth = 200;                      // levels of XML, HTML or JSON nesting
  size_t name_size = size_t{128} << 10;    // bytes of a test's or target's name
  size_t tests = 5'000'000;                // records in one run
};

// A longer error message is cut, not refused.
inline constexpr size_t kept_message_bytes = 4096;

}  // namespace regressbot
