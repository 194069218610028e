#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/model/report.h"

// The jobs or stages of a build are variants where they run the same tests, and are not where they share them out.
namespace regressbot::formats {

struct JobTarget {
  Target* target = nullptr;
  std::string job;  // the name of the stage, artifact or folder that it came from
  int attempt = 0;  // a test that comes again in another attempt was retried
};

// Stand for a target and for one of its tests when reports are compared. Not to be stored.
uint64_t target_hash(const Target& target);
uint64_t test_hash(uint64_t target, const Case& record);

// By its name. Such a job reports only after a failure, so as a variant it would never recover.
bool follows_a_failure(const std::string& job);

// The variant for each of `targets`, or "" for none: its job's name without any shard number.
// `known` are the variants of earlier builds. They stay variants in a build where the other jobs left nothing.
std::vector<std::string> find_job_variants(std::span<const JobTarget> targets, const std::set<std::string>& known);

// The variants that `find_job_variants` may make of a job, depending on the others.
std::vector<std::string> possible_variants_of(const std::string& job);

// Puts `variant`, unless it is empty, before any that the target has, and notes the former one.
void add_job_variant(Target& target, const std::string& variant);

}  // namespace regressbot::formats
