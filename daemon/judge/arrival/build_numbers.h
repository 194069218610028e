#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace regressbot::daemon {

// What run ids say about the order of runs that state no time.

// Whether the id is like a build's number, such as "1841", "build-77" or "2026-12-01", rather than a hash or a name.
bool is_numbered(std::string_view id);

// The last number in an id that is numbered.
std::optional<int64_t> build_number_of(std::string_view id);

// How an id is stored if an earlier count of the builds had it too: "15~2". The suffix is no part of its numbers.
std::string id_after_restart(std::string_view id, int64_t restarts);

// How many of the `recent` runs, newest first, are later builds than `id`. It is 0 for the newest build, and also for
// one from a counter that has started again. `late_in_a_row` runs have arrived late since the newest did.
size_t count_later_builds(std::string_view id, std::span<const std::string> recent, size_t late_in_a_row);

}  // namespace regressbot::daemon
