#include "core/model/packed_runs.h"

#include <bit>
#include <concepts>
#include <tuple>

#include <fmt/core.h>

#include "core/errors.h"
#include "core/text.h"
#include "core/url.h"
#include "core/utf8.h"

namespace regressbot {
namespace {

constexpr std::string_view mark_of_one_run = "regressbot run\n";
constexpr std::string_view mark_of_a_backlog = "regressbot backlog\n";
constexpr const char* not_packed_runs = "the body is not what `regressbot --server` sends";

// The fields of each record, in the order in which they are sent. A new one goes at the end.
template <typename Record>
auto packed_fields(Record& r) {
  using Type = std::remove_const_t<Record>;
  if constexpr (std::same_as<Type, Case>) {
    return std::tie(r.name, r.message, r.seconds, r.shard, r.status, r.cached, r.retry, r.expected_failure,
                    r.ends_report, r.file, r.line, r.former_name);
  } else if constexpr (std::same_as<Type, ShownRows>) {
    return std::tie(r.first, r.last, r.total);
  } else if constexpr (std::same_as<Type, Target>) {
    return std::tie(r.name, r.variant, r.cases, r.stated_status, r.message, r.url, r.seconds, r.cached, r.complete,
                    r.benchmark, r.repeats, r.runner, r.former_variant, r.is_variant_guessed, r.places, r.device,
                    r.rows_digest, r.shown);
  } else if constexpr (std::same_as<Type, RunFacts>) {
    return std::tie(r.id, r.time, r.commit);
  } else if constexpr (std::same_as<Type, SilentFile>) {
    return std::tie(r.places, r.cause);
  } else if constexpr (std::same_as<Type, Report>) {
    return std::tie(r.format, r.targets, r.warnings, r.complete, r.unread, r.silent_files, r.places, r.run);
  } else if constexpr (std::same_as<Type, Proposal>) {
    return std::tie(r.pull, r.base, r.head);
  } else {
    return std::tie(r.id, r.time, r.commit, r.branch, r.url, r.part, r.variant, r.report, r.selective, r.amends,
                    r.historic, r.breakage, r.lost_parts, r.proposal, r.attempt, r.upload_key);
  }
}

template <typename Value>
concept Optional = std::same_as<Value, std::optional<typename Value::value_type>>;

template <typename Value>
concept List = std::same_as<Value, std::vector<typename Value::value_type>>;

template <typename Value>
void pack(ByteWriter& writer, const Value& value) {
  if constexpr (std::same_as<Value, std::string>) {
    writer.text(value);
  } else if constexpr (std::same_as<Value, double>) {
    writer.number(std::bit_cast<uint64_t>(value));
  } else if constexpr (std::same_as<Value, TimePoint>) {
    pack(writer, value.time_since_epoch().count());
  } else if constexpr (std::is_scalar_v<Value>) {
    writer.number(static_cast<uint64_t>(value));
  } else if constexpr (Optional<Value>) {
    pack(writer, value.has_value());
    if (value) {
      pack(writer, *value);
    }
  } else if constexpr (List<Value>) {
    writer.number(value.size());
    for (const auto& each : value) {
      pack(writer, each);
    }
  } else {
    ByteWriter record;
    std::apply([&](const auto&... fields) { (pack(record, fields), ...); }, packed_fields(value));
    writer.text(record.take());
  }
}

// Reads one run, and holds it to what a reader of reports would have given.
class RunDecoder {
 public:
  explicit RunDecoder(const Limits& limits) : limits_(limits) {}

  template <typename Value>
  void read(ByteReader& reader, Value& value) {
    if constexpr (std::same_as<Value, std::string>) {
      value = to_valid_utf8(reader.text());
    } else if constexpr (std::same_as<Value, double>) {
      value = std::bit_cast<double>(reader.number());
    } else if constexpr (std::same_as<Value, TimePoint>) {
      value = TimePoint(Duration(static_cast<int64_t>(reader.number())));
    } else if constexpr (std::is_scalar_v<Value>) {
      value = static_cast<Value>(reader.number());
    } else if constexpr (Optional<Value>) {
      if (reader.number() != 0) {
        read(reader, value.emplace());
      }
    } else if constexpr (List<Value>) {
      const uint64_t size = reader.number();
      count_records(size, std::same_as<Value, std::vector<Case>> ? cases_ : other_records_);
      while (value.size() < size) {
        read(reader, value.emplace_back());
      }
    } else {
      ByteReader record(reader.text());
      std::apply([&](auto&... fields) { ((record.at_end() ? void() : read(record, fields)), ...); },
                 packed_fields(value));
      check(value);
    }
  }

 private:
  // Targets, warnings and places get as much room together as the tests do, and enough for any folder.
  void count_records(uint64_t more, size_t& count) {
    const size_t most = &count == &cases_ ? limits_.tests : limits_.tests + limits_.archive_entries;
    if (more > most - count) {
      throw OverLimit(fmt::format("the run has more than {} (limits.tests)", count_of(limits_.tests, "test")));
    }
    count += more;
  }

  void check_name(const std::string& name) const {
    if (name.size() > limits_.name_size) {
      throw OverLimit(fmt::format("a name is longer than {} (limits.name_size)", count_of(limits_.name_size, "byte")));
    }
  }

  static void check_status(Status& status) { status = status > Status::flaky ? Status::unknown : status; }

  void check(Case& record) const {
    check_name(record.name);
    check_status(record.status);
    if (record.name.empty()) {
      throw InputError(not_packed_runs);
    }
  }

  void check(Target& target) const {
    check_name(target.name);
    target.repeats = target.repeats > Repeats::namesakes ? Repeats::worst : target.repeats;
    target.runner = target.runner > Runner::vitest ? Runner::unknown : target.runner;
    target.url = without_credentials(target.url);
    if (target.stated_status) {
      check_status(*target.stated_status);
    }
  }

  static void check(Run& run) { run.url = without_credentials(run.url); }
  static void check(const auto& /*other*/) {}

  const Limits& limits_;
  size_t cases_ = 0;
  size_t other_records_ = 0;
};

template <typename Read>
auto refusing_damage(Read read) {
  try {
    return read();
  } catch (const std::out_of_range&) {
    throw InputError(not_packed_runs);
  }
}

}  // namespace

RunPacker::RunPacker(bool is_backlog) { writer_.text(is_backlog ? mark_of_a_backlog : mark_of_one_run); }

void RunPacker::add(const Run& run) { pack(writer_, run); }

RunUnpacker::RunUnpacker(std::string_view bytes, const Limits& limits) : reader_(bytes), limits_(limits) {
  const std::string_view mark = refusing_damage([&] { return reader_.text(); });
  is_backlog_ = mark == mark_of_a_backlog;
  if (!is_backlog_ && mark != mark_of_one_run) {
    throw InputError(not_packed_runs);
  }
}

std::optional<Run> RunUnpacker::next() {
  if (reader_.at_end()) {
    return std::nullopt;
  }
  Run run;
  refusing_damage([&] { RunDecoder(limits_).read(reader_, run); });
  return run;
}

Run RunUnpacker::first() {
  std::optional<Run> run = next();
  if (!run) {
    throw InputError(not_packed_runs);
  }
  return std::move(*run);
}

}  // namespace regressbot
