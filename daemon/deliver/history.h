#pragma once

#include <string>
#include <vector>

#include "daemon/deliver/draft.h"

namespace regressbot::daemon {

// A finding's history is as of when it was raised. This brings it up to the source's newest run, and notes that run
// in the tally that `history_tally` names.
void show_latest_runs(const DeliveryContext& context, std::vector<notifiers::News>& all_news);

std::string history_tally(AlertId alert);

// 0 if the source has no judged run.
int64_t newest_run_key(store::Database& database, const std::string& source);

}  // namespace regressbot::daemon
