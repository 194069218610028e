#pragma once

#include "notifiers/bulletin.h"
#include "notifiers/text/message.h"

namespace regressbot::notifiers {

// How much of an alert is spelled out.
struct Detail {
  size_t findings = 5;
  size_t excerpt_lines = 6;
  size_t excerpt_bytes = 600;
  bool shows_output = false;  // what the test printed, besides its error
};

// One alert in words: what broke, since which run and commit, the error or the times, why the rule fired, and links.
Section describe(const News& news, const Detail& detail = {});

// A test or target, then the target that holds the test.
Line describe_subject(const Subject& subject);

// An error cut to size, without colours or empty lines.
std::string excerpt_of(std::string_view error, const Detail& detail);

// "3.5 s → 7.1 s (2.0×)", or "" for a finding without times.
std::string describe_times(const Evidence& evidence);

// The findings that are still open, or all of them once none is. Never empty.
std::vector<const Finding*> findings_to_tell(const Alert& alert);

// How an alert ended: `recovered` if any of its findings did, else as its costliest finding ended.
Resolution resolution_of(const Alert& alert);

// The newest run in which one of its findings ended; may be null.
RunRef last_resolved_run(const Alert& alert);

}  // namespace regressbot::notifiers
