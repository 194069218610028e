#pragma once

#include <vector>

#include "core/model/report.h"
#include "daemon/cli/command.h"

// The run that `ingest` or `gate` is told of.
namespace regressbot::cli {

// INPUT, --source, and what describes one run.
std::vector<Option> run_options();

// Without its report. With `reads_ci`, CI's variables fill in what the options leave out.
Run describe_run(const Arguments& arguments, bool reads_ci);

}  // namespace regressbot::cli
