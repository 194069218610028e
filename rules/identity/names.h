#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "config/config.h"

// What is known of the names that particular runners give.
namespace regressbot::rules {

// A rewrite that would leave nothing leaves the name as it is.
std::string rewritten(std::string_view name, std::span<const config::Rewrite> rewrites);

// The name that is stored, if it differs: without the hash or address of an object, or the number of a worker. Those
// differ in every run and say nothing.
std::optional<std::string> without_object_ids(std::string_view test);
std::optional<std::string> without_worker_number(std::string_view target);

// Also without what is worth showing but changes now and then: a browser's version, labels, a doctest's line, the
// place of a case among its siblings. Two names that are the same in this are one test's, and the change is not told.
std::string lasting_name(std::string_view name);

// For two names with one lasting name: by how much the numbers that end their parameters differ, at most.
size_t places_moved(std::string_view one, std::string_view other);

// Gradle names a JUnit 5 parameter "[1] value", without its method.
bool is_unnamed_parameter(std::string_view test);

// Whether a runner makes up a case of this name to report a failure outside any test.
bool is_set_up_name(std::string_view test, std::string_view target);

// The module or class of a test whose target is the runner's one suite for everything. Otherwise the target.
std::string_view module_of(std::string_view test, std::string_view target);
std::string_view module_of(const Subject& subject);

// The TOML of a `rewrite` that makes both names the same, if they are alike enough to be one test's.
std::optional<std::string> propose_rewrite(std::string_view one, std::string_view other);

}  // namespace regressbot::rules
