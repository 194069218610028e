#include "config/config.h"

#include <cstdint>
#include <string>

#include "core/errors.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    regressbot::config::parse_config(std::string(data, data + size), "regressbot.toml");
  } catch (const regressbot::InputError&) {
    return 0;
  }
  return 0;
}
