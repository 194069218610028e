#pragma once

#include <string>

#include "core/model/report.h"

// What `ingest` and the upload route both do to a run before the judge takes it.
namespace regressbot::daemon {

// Gives the run its report, and takes from that the id, time and commit that the sender left out.
void attach_report(Run& run, Report report);

// Puts every target on this variant and adds it to the part's name: the judge takes a part whose name starts with "@"
// as a whole variant. An empty variant changes nothing.
void set_variant(Run& run, const std::string& variant);

}  // namespace regressbot::daemon
