#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/model/status.h"
#include "core/runners/runner.h"

namespace regressbot {

// A source's number for one of its variants, targets or tests; see Catalog.
using TestId = uint32_t;
inline constexpr TestId no_test = UINT32_MAX;

// A stream is the unit of order: the runs of one variant, known by that variant's id. What concerns no one variant,
// such as a build that broke before any test, is in the stream `whole_source`, which has every run and no results.
using StreamId = TestId;
inline constexpr StreamId whole_source = no_test;

// Results and names are stored and loaded in blocks of this many ids.
inline constexpr uint32_t ids_per_block = 4096;
inline uint32_t block_of(TestId test) { return test / ids_per_block; }

// A duration to seven significant digits, or none. It is decimal, so a time is exported as it was written, and
// times given to the millisecond leave most of the bits zero, which compresses well.
class Elapsed {
 public:
  Elapsed() = default;

  // None if `seconds` is absent, negative or not finite.
  explicit Elapsed(std::optional<double> seconds);

  static Elapsed from_bits(uint32_t bits);
  uint32_t bits() const { return bits_; }

  bool has_value() const { return bits_ != 0; }
  double seconds() const { return static_cast<double>(bits_ & digits_mask) / powers_of_ten[bits_ >> scale_shift & 15]; }
  std::optional<double> optional_seconds() const { return has_value() ? std::optional(seconds()) : std::nullopt; }

  bool operator==(const Elapsed&) const = default;

 private:
  static constexpr uint32_t scale_shift = 24;
  static constexpr uint32_t digits_mask = (1U << scale_shift) - 1;
  static constexpr uint32_t present_bit = 1U << 31;
  static constexpr std::array powers_of_ten{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                            1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

  uint32_t bits_ = 0;
};

// 0 stands for no shard, so a shard that is numbered 0 takes the last number.
uint16_t pack_shard(std::optional<int> shard);
std::optional<int> unpack_shard(uint16_t packed);

// How one test did in one run. Each target of the run has one too, with its status as a whole.
struct Result {
  TestId test = no_test;
  Elapsed time;
  uint16_t shard = 0;  // see `pack_shard`
  Status status = Status::unknown;
  bool cached : 1 = false;
  bool incomplete : 1 = false;        // of a target: it has tests that are not listed
  bool benchmark : 1 = false;         // of a target
  bool expected_failure : 1 = false;  // as in Case
  bool ends_report : 1 = false;       // as in Case
  bool is_inherited : 1 = false;      // the last result of a test whose history other ids have taken over

  bool is_present() const { return test != no_test; }

  // Only a fresh pass says how long a test takes.
  bool is_timed() const { return status == Status::passed && !cached && time.has_value(); }

  bool operator==(const Result&) const = default;
};

struct Note {
  TestId test = no_test;
  std::string text;

  bool operator==(const Note&) const = default;
};

// A run's results, one for each test. All the lists are in order of id.
struct RunResults {
  std::vector<Result> results;
  std::vector<Note> messages;
  std::vector<Note> links;      // of targets
  std::vector<Note> locations;  // each a TestLocation, of the tests that did not pass or are slow

  bool operator==(const RunResults&) const = default;
};

using NoteList = std::vector<Note> RunResults::*;
inline constexpr std::array note_lists{&RunResults::messages, &RunResults::links, &RunResults::locations};

// Both search a list in order of id. They give an absent Result and "" if `test` is not there.
Result find_result(std::span<const Result> results, TestId test);
std::string_view find_note(std::span<const Note> notes, TestId test);

// Where a test is written and what ran it, as far as its report says.
struct TestLocation {
  std::string file;
  std::optional<int> line;
  Runner runner = Runner::unknown;

  // As a note: "file:line runner", with any of the three left out, or "" without them all.
  std::string pack() const;
  static TestLocation unpack(std::string_view note);
};

// Whether other ids have taken over any of these tests. If this is a stream's last run, they go on in its place.
bool is_inherited(const RunResults& run);

// The letter of `Evidence::recent`.
char letter_of(const Result& result);

}  // namespace regressbot
