#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "core/utf8.h"
#include "fetchers/formats/read.h"
#include "fetchers/formats/scan/links.h"

namespace {

using namespace regressbot;

// What the rest of the program takes for granted in a report.
bool is_sound(const Report& report) {
  bool sound = !report.format.empty();
  for (const Target& target : report.targets) {
    sound &= !target.name.empty() && is_valid_utf8(target.name) && is_valid_utf8(target.message);
    for (const Case& record : target.cases) {
      sound &= !record.name.empty() && is_valid_utf8(record.name) && is_valid_utf8(record.message);
      sound &= record.message.size() <= kept_message_bytes && record.seconds.value_or(0) >= 0;
    }
  }
  return sound;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const Limits limits{.unpacked_size = size_t{1} << 20};
  try {
    const Report report = formats::read_report(bytes, {.name = "input", .limits = limits});
    if (!is_sound(report)) {
      std::abort();
    }
    if (report.format == "page") {
      formats::find_links(bytes, limits);
    }
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
