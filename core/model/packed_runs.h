#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/bytes.h"
#include "core/limits.h"
#include "core/model/report.h"

// How a client sends the runs that it has read to a daemon. Reports are read where their files are, as folders and
// names tell tests apart. Each record has its length, so either side may be a release that knows more fields.
namespace regressbot {

inline constexpr const char* packed_runs_type = "application/x-regressbot-runs";

class RunPacker {
 public:
  explicit RunPacker(bool is_backlog);

  void add(const Run& run);
  std::string take() { return writer_.take(); }

 private:
  ByteWriter writer_;
};

// Throws InputError for bytes that no RunPacker wrote, and OverLimit for a run past the limits.
class RunUnpacker {
 public:
  // `bytes` must outlive it.
  RunUnpacker(std::string_view bytes, const Limits& limits);

  bool is_backlog() const { return is_backlog_; }
  std::optional<Run> next();

  // For bytes that must hold a run.
  Run first();

 private:
  ByteReader reader_;
  Limits limits_;
  bool is_backlog_ = false;
};

}  // namespace regressbot
