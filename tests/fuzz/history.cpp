#include <cstdint>
#include <string>

#include "core/errors.h"
#include "fetchers/formats/history/history_csv.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    regressbot::formats::HistoryCsv history(std::string(data, data + size), "history.csv", {});
    while (history.next()) {
    }
  } catch (const regressbot::InputError&) {
    return 0;
  }
  return 0;
}
