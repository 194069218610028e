#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace regressbot::rules {

// The first line of an error that says something, with numbers, addresses and paths masked: the same for two
// failures with one cause. Empty if there is no such line.
std::string error_signature(std::string_view error);

// The same, with the next lines too where the first says too little to tell two failures of one test apart. It is
// stored, so a change makes flaky tests' errors unknown until they have flaked again.
std::string failure_signature(std::string_view error);

// The first line of an error that says something, as it was written.
std::string_view error_headline(std::string_view error);

// "test_add[1-2]", "Add(1, 2)" and "Sizes/Add.Works/3" without their parameters.
std::string_view without_parameters(std::string_view test);

// Tells apart equal texts in different scopes, such as targets or runs. Not to be stored.
uint64_t hash_within(uint64_t scope, std::string_view text);

}  // namespace regressbot::rules
